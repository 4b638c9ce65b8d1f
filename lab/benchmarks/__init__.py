"""What the plugin costs in compile time, memory and run time."""
