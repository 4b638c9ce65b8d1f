//! What is known of the object that a pointer points into.

#[derive(Clone, Copy, PartialEq)]
pub enum Object<'ir> {
    /// On the stack of a thread of the region.
    Private,
    /// A variable of the function that forks, which only this capture can point to.
    Sealed(usize),
    /// Another variable of that function, memory that it allocated, or a `restrict` parameter's.
    Local(usize),
    /// What another parameter of that function points to.
    Passed,
    Global(&'ir [u8]),
    Constant,
    /// Anything but a sealed variable.
    Unknown,
    Any,
}

impl Object<'_> {
    /// Whether a write to one of the two cannot touch the other.
    pub fn is_apart_from(self, other: Self) -> bool {
        use Object::*;
        match (self, other) {
            (Constant, _) | (_, Constant) => true,
            (Any, _) | (_, Any) => false,
            (Sealed(_), _) | (_, Sealed(_)) => self != other,
            (Unknown, _) | (_, Unknown) => false,
            (Local(_), _) | (_, Local(_)) | (Global(_), Global(_)) => self != other,
            _ => false,
        }
    }
}
