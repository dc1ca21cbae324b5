// Runs inside the sandbox. Serves each socket of the given folder on the loopback port that it is named after, and
// prints a line when all of them listen.
const { once } = require("node:events");
const { readdirSync } = require("node:fs");
const { connect, createServer } = require("node:net");

const folder = process.argv[2];

function serve(port, host) {
  const server = createServer({ allowHalfOpen: true }, (inner) => {
    const outer = connect({ path: `${folder}/${port}`, allowHalfOpen: true });
    inner.on("error", () => outer.destroy()).pipe(outer);
    outer.on("error", () => inner.destroy()).pipe(inner);
  });
  return once(server.listen(Number(port), host), "listening");
}

// A machine may have no IPv6.
const listening = readdirSync(folder).flatMap((port) => [serve(port, "127.0.0.1"), serve(port, "::1").catch(() => {})]);
Promise.all(listening).then(() => console.log("ready"));
