// Does for a WebAssembly batch what `_start` in start.c does for the others.

const fs = require("fs");
const vm = require("vm");

const request = fs.readFileSync(0);
const [timeout, chosen] = [request.readUInt32LE(0), request.readUInt32LE(4)];
const batch = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(process.argv[2])));
globalThis.run = batch.exports.run_program;

for (let index = 0; index < 32; index++) {
  if (!((chosen >>> index) & 1)) continue;
  try {
    fs.writeSync(1, BigInt64Array.of(vm.runInThisContext(`run(${index})`, { timeout })));
  } catch (error) {
    process.kill(process.pid, error.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? "SIGVTALRM" : "SIGILL");
  }
}
