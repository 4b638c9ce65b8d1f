//! What the source says of heat: the attribute `hot`, and interrupt handlers.

use super::callers::Graph;
use super::shape::Shape;
use auspex_llvm::Function;
use auspex_policy::heat::HOT;

const DECLARED_HEAT: f32 = 8.0 * HOT;
/// LLVM's `x86_intrcc`.
const X86_INTERRUPT: u32 = 83;

/// The least heat of a function's entry.
#[derive(Clone, Copy, Default)]
pub struct Floor {
    pub heat: f32,
    pub by: &'static str,
}

/// A function that those call on their usual way has half of their heat.
pub fn floors(shapes: &[Shape], graph: &Graph) -> Vec<Floor> {
    let mut floors = Vec::from_iter(shapes.iter().map(|shape| own(shape.function)));
    for &id in &graph.top_down {
        for (spot, callees) in shapes[id].blocks.iter().zip(&graph.callees[id]) {
            let heat = floors[id].heat * spot.frequency.min(1.0) / 2.0;
            for &callee in callees.iter().filter(|_| !spot.is_unlikely) {
                if heat > floors[callee].heat.max(1.0) {
                    floors[callee] = Floor { heat, by: "caller" };
                }
            }
        }
    }
    floors
}

fn own(function: Function) -> Floor {
    match () {
        _ if function.has_attribute_named("hot") => Floor { heat: DECLARED_HEAT, by: "attribute" },
        _ if handles_interrupts(function) => Floor { heat: DECLARED_HEAT, by: "interrupt" },
        _ => Floor::default(),
    }
}

/// On Cortex-M a handler is a plain function, known by its CMSIS name or by the table that holds it.
fn handles_interrupts(function: Function) -> bool {
    let name = function.display_name().to_ascii_lowercase();
    let is_named = ["irqhandler", "_isr", "systick_handler", "pendsv_handler", "svc_handler"]
        .iter()
        .any(|end| name.ends_with(end));
    let is_rare = ["reset", "fault", "start", "default"].iter().any(|word| name.contains(word));
    let is_in_table = || {
        let tables = function.users().filter(|it| it.is_constant()).flat_map(|it| it.users());
        let mut sections = tables.filter_map(|it| it.as_symbol()).map(|it| it.section());
        sections.any(|section| section.windows(6).any(|part| part == b"vector"))
    };
    function.has_attribute_named("interrupt")
        || function.convention() == X86_INTERRUPT
        || is_named
        || (!is_rare && is_in_table())
}
