// Ordinary code, compiled beside each awkward case: no rule may take this call from the model.
static int control_callee(int x) { return x * 3 + 1; }
int control_caller(int x) { return control_callee(x) ^ 5; }
