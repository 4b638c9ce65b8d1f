//! How good some choices of device are.

use super::dataset::Case;
use crate::table::{percent, with_header};
use anyhow::Result;
use auspex_policy::device::{Advisor, Device, group_class};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::Arc;

/// For a row whose IR cannot be used. Every host has one.
const FALLBACK: Device = Device::Cpu;

#[derive(Clone, Copy, Serialize)]
pub struct Scorecard {
    pub accuracy: f64,
    /// Geometric mean over [`one_device`], on the rows in which both devices ran.
    pub speedup: f64,
}

/// What the generated header would answer for each case.
pub fn choices(advisor: &Advisor, cases: &[&Case]) -> Result<Vec<Device>> {
    let key = |case: &Case| {
        let (group, kept) = (group_class(case.row.group), case.row.kept_share());
        case.kernel.as_ref().map(|it| (Arc::as_ptr(it).addr(), group, kept))
    };
    let asked: BTreeMap<_, _> =
        cases.iter().filter_map(|case| Some((key(case)?, case.kernel.as_ref()?))).collect();
    let ask = |(key @ (_, group, kept), kernel): ((usize, _, _), &Arc<_>)| {
        Ok((key, advisor.rule(kernel, group, kept)?))
    };
    let rules: BTreeMap<_, _> = asked.into_par_iter().map(ask).collect::<Result<_>>()?;
    let choose =
        |case: &&Case| key(case).map_or(FALLBACK, |key| rules[&key].device(case.row.bytes()));
    Ok(cases.iter().map(choose).collect())
}

/// The logarithm of the CPU's time over the GPU's, if both ran.
fn gpu_gain(case: &Case) -> Option<f64> {
    Some(libm::log(case.row.cpu?) - libm::log(case.row.gpu?))
}

/// The device that is best for all of these cases together.
pub fn one_device(cases: &[&Case]) -> Device {
    let gain: f64 = cases.iter().filter_map(|case| gpu_gain(case)).sum();
    let only_gpu_ran = cases.iter().all(|case| case.row.cpu.is_none());
    if gain > 0.0 || only_gpu_ran { Device::Gpu } else { Device::Cpu }
}

impl Scorecard {
    pub fn of(cases: &[&Case], choices: &[Device]) -> Scorecard {
        let pairs = || cases.iter().zip(choices);
        let right = pairs().filter(|(case, choice)| case.faster == **choice).count();
        let on_gpu = |device| f64::from(device == Device::Gpu);
        let fixed = on_gpu(one_device(cases));
        let gain =
            |(case, &choice): (&&Case, &Device)| Some(gpu_gain(case)? * (on_gpu(choice) - fixed));
        let gains: Vec<f64> = pairs().filter_map(gain).collect();
        Scorecard {
            accuracy: right as f64 / cases.len() as f64,
            speedup: libm::exp(gains.iter().sum::<f64>() / gains.len().max(1) as f64),
        }
    }

    pub fn of_one_device(cases: &[&Case]) -> Scorecard {
        Scorecard::of(cases, &vec![one_device(cases); cases.len()])
    }

    pub fn of_oracle(cases: &[&Case]) -> Scorecard {
        Scorecard::of(cases, &Vec::from_iter(cases.iter().map(|case| case.faster)))
    }

    /// With rows for one device and for the oracle below these.
    pub fn table(cases: &[&Case], named: &[(&str, Scorecard)]) -> String {
        let always = format!("Always the {}", one_device(cases).name());
        let references = [
            (&always[..], Scorecard::of_one_device(cases)),
            ("Oracle", Scorecard::of_oracle(cases)),
        ];
        let line = |&(name, card): &(&str, Scorecard)| {
            [name.into(), percent(card.accuracy, 1), format!("{:.3}", card.speedup)]
        };
        with_header(&["Choice", "Accuracy", "Speedup"], named.iter().chain(&references).map(line))
    }
}
