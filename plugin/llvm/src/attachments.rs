//! Values that stay with a module from one callback to the next, since LLVM passes its callbacks
//! no state. They belong to the module's context, and are dropped with it.

use crate::Module;
use crate::load::guarded_alone;
use crate::options::Machine;
use llvm_sys::core::LLVMGetModuleContext;
use llvm_sys::prelude::LLVMContextRef;
use std::any::Any;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Default)]
struct Attachments {
    values: Vec<Rc<dyn Any>>,
    /// The target machine whose back end is to hold the code of all functions at once.
    holder: Option<*const Machine>,
}

// A host uses a context, with the drafts that its passes make, on one thread at a time, and
// nothing else can reach their values.
unsafe impl Send for Attachments {}

unsafe extern "C" {
    fn auspex_watch_context(context: LLVMContextRef);
}

/// By the address of their context.
fn all() -> MutexGuard<'static, BTreeMap<usize, Attachments>> {
    static ALL: Mutex<BTreeMap<usize, Attachments>> = Mutex::new(BTreeMap::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Module<'_> {
    fn with_attachments<T>(self, work: impl FnOnce(&mut Attachments) -> T) -> T {
        let context = unsafe { LLVMGetModuleContext(self.raw()) };
        work(all().entry(context.addr()).or_insert_with(|| {
            unsafe { auspex_watch_context(context) };
            Attachments::default()
        }))
    }

    /// It takes the place of any other value of its type.
    pub fn attach<T: Any>(self, value: T) {
        self.detach::<T>();
        self.with_attachments(|it| it.values.push(Rc::new(value)));
    }

    pub fn attached<T: Any>(self) -> Option<Rc<T>> {
        let value = self.with_attachments(|it| it.values.iter().find(|it| it.is::<T>()).cloned());
        value?.downcast().ok()
    }

    pub fn attached_or_default<T: Any + Default>(self) -> Rc<T> {
        self.attached().unwrap_or_else(|| {
            self.attach(T::default());
            self.attached().expect("it was just attached")
        })
    }

    pub fn detach<T: Any>(self) -> Option<Rc<T>> {
        let value = self.with_attachments(|it| it.values.extract_if(.., |it| it.is::<T>()).next());
        value?.downcast().ok()
    }

    /// Says whether the back end that `machine` sets up next is to hold the machine code of all
    /// functions at once. That takes memory, and has to be known before it is given a module.
    pub fn hold_code(self, machine: &Machine, holds: bool) {
        let machine = std::ptr::from_ref(machine);
        for other in all().values_mut() {
            other.holder.take_if(|holder| *holder == machine);
        }
        self.with_attachments(|it| it.holder = holds.then_some(machine));
    }
}

#[unsafe(no_mangle)]
extern "C" fn auspex_backend_holds_code(machine: *const Machine) -> bool {
    guarded_alone(|_| all().values().any(|it| it.holder == Some(machine)))
}

#[unsafe(no_mangle)]
extern "C" fn auspex_context_ended(context: LLVMContextRef) {
    guarded_alone(|_| {
        // Dropped once the lock is free.
        let _ended = all().remove(&context.addr());
    });
}
