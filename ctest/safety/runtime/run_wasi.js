// Runs a WASI program, which sees the working folder and the host's absolute paths.

const fs = require("fs");
const { WASI } = require("wasi");

const args = process.argv.slice(2);
const folders = fs.readdirSync("/", { withFileTypes: true }).filter((entry) => entry.isDirectory());
const named = folders.map(({ name }) => `/${name}`).filter((top) => args.some((it) => it.startsWith(top)));
const preopens = Object.fromEntries([".", ...named].map((folder) => [folder, folder]));
const wasi = new WASI({ version: "preview1", args, preopens, returnOnExit: true });
const program = new WebAssembly.Module(fs.readFileSync(args[0]));
process.exit(wasi.start(new WebAssembly.Instance(program, { wasi_snapshot_preview1: wasi.wasiImport })));
