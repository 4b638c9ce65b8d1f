//! One compile of a corpus module, with the contents of every file that it reads.

use super::{Compiled, Compiler, Setup};
use anyhow::{Context, Result};
use auspex_corpus::{INPUT_FILES, Module};
use auspex_policy::files::digest;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct Job {
    arguments: Vec<Argument>,
    setup: Setup,
}

#[derive(Serialize, Deserialize)]
enum Argument {
    Flag(String),
    File {
        option: String,
        path: PathBuf,
        #[serde(with = "serde_bytes")]
        contents: Vec<u8>,
    },
}

impl Argument {
    fn file(option: &str, path: &Path) -> Result<Argument> {
        let contents =
            std::fs::read(path).with_context(|| format!("cannot read '{}'", path.display()))?;
        Ok(Argument::File { option: option.to_owned(), path: path.to_owned(), contents })
    }

    /// A file that is missing is left for clang to complain of, which skips only this module.
    fn of(flag: &str) -> Argument {
        let file = |option: &&str| Argument::file(option, flag.strip_prefix(option)?.as_ref()).ok();
        INPUT_FILES.iter().find_map(file).unwrap_or_else(|| Argument::Flag(flag.to_owned()))
    }
}

impl Job {
    pub fn new(module: &Module, setup: &Setup) -> Result<Job> {
        let emits_bitcode = setup.flags.iter().any(|flag| flag == "-emit-llvm-bc");
        let flags = module.flags.iter().filter(|&flag| !emits_bitcode || flag != "-emit-obj");
        let mut arguments = Vec::from_iter(flags.map(|flag| Argument::of(flag)));
        if let Some(index) = &module.thinlto_index {
            arguments.push(Argument::file("-fthinlto-index=", index)?);
        }
        arguments.extend(["-x", "ir"].map(Argument::of));
        arguments.push(Argument::file("", &module.bitcode)?);
        Ok(Job { arguments, setup: setup.clone() })
    }

    /// Files count by their contents, wherever they are.
    pub fn identity(&self) -> String {
        let setup = self.setup.identity();
        let parts = self.arguments.iter().flat_map(|argument| match argument {
            Argument::Flag(flag) => [flag.as_bytes(), &[]],
            Argument::File { option, contents, .. } => [option.as_bytes(), contents],
        });
        digest(&Vec::from_iter(parts.chain([setup.as_bytes()])))
    }

    /// Writes the job's files to `folder`, to be read from there.
    pub fn unpack(&mut self, folder: &Path) -> Result<()> {
        for (number, argument) in self.arguments.iter_mut().enumerate() {
            if let Argument::File { path, contents, .. } = argument {
                let name = path.file_name().unwrap_or_default().display();
                *path = folder.join(format!("{number}-{name}"));
                std::fs::write(&path, contents)
                    .with_context(|| format!("cannot write '{}'", path.display()))?;
            }
        }
        Ok(())
    }

    pub fn run(&self, compiler: &Compiler) -> Result<Compiled> {
        let mut command = compiler.clang();
        command.args(self.arguments.iter().map(|argument| match argument {
            Argument::Flag(flag) => OsString::from(flag),
            Argument::File { option, path, .. } => {
                OsString::from_iter([option.as_ref(), path.as_os_str()])
            }
        }));
        compiler.compile(command, &self.setup)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(folder: &Path, [bitcode, index, profile]: [&str; 3]) -> Job {
        let write = |name, contents| {
            std::fs::write(folder.join(name), contents).unwrap();
            folder.join(name)
        };
        let module = Module {
            name: "a".into(),
            bitcode: write("a.bc", bitcode),
            flags: vec![format!("-fprofile-sample-use={}", write("a.prof", profile).display())],
            thinlto_index: Some(write("a.thinlto.bc", index)),
        };
        Job::new(&module, &Setup::plugin()).unwrap()
    }

    #[test]
    fn a_job_is_known_by_the_contents_of_its_files() {
        let identity = |contents| job(tempfile::tempdir().unwrap().path(), contents).identity();
        assert_eq!(identity(["a", "b", "c"]), identity(["a", "b", "c"]));
        for other in [["x", "b", "c"], ["a", "x", "c"], ["a", "b", "x"]] {
            assert_ne!(identity(["a", "b", "c"]), identity(other));
        }
    }

    #[test]
    fn a_job_carries_its_files() {
        let sent = job(tempfile::tempdir().unwrap().path(), ["bitcode", "index", "profile"]);
        let mut received: Job = postcard::from_bytes(&postcard::to_stdvec(&sent).unwrap()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        received.unpack(folder.path()).unwrap();
        let read = |argument: &Argument| match argument {
            Argument::Flag(flag) => flag.clone(),
            Argument::File { option, path, .. } => {
                option.clone() + &std::fs::read_to_string(path).unwrap()
            }
        };
        assert_eq!(
            Vec::from_iter(received.arguments.iter().map(read)),
            ["-fprofile-sample-use=profile", "-fthinlto-index=index", "-x", "ir", "bitcode"]
        );
    }
}
