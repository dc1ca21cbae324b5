import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { TrustNeeded } from "../../src/verify/access/gate.ts";
import { openCheck } from "../verify/support.ts";

async function listen(address) {
  const server = createServer((socket) => socket.end("served\n"));
  await once(server.listen(address), "listening");
  onTestFinished(() => server.close());
  return server.address().port;
}

const fetchFrom = (host, port) => `socat -u TCP:${host}:${port},connect-timeout=5 - | grep served`;

test("set-up has a route out, and reaches this machine's loopback only on a granted port", async () => {
  const [port, other] = [await listen({ port: 0, host: "127.0.0.1" }), await listen({ port: 0, host: "127.0.0.1" })];
  const name = `oms-test-${port}`;
  await listen({ path: `\0${name}` });
  // Node pads the name of an abstract socket with NULs on some versions, so the sandbox's own table is searched.
  const closed = [
    `echo ${other} | xargs -I{} ${fetchFrom("127.0.0.1", "{}")}`,
    fetchFrom("192.0.2.2", other),
    `grep ${name} /proc/net/unix`,
  ];
  const setup = [
    "grep -P '^tap0\\t0{8}' /proc/net/route",
    ...closed.map((line) => `! { ${line}; }`),
    fetchFrom("127.0.0.1", port),
  ].join(" && ");

  const asking = await openCheck("true", { plan: { setup }, trust: {} });
  await expect(asking.verifier.baseline(asking.base)).rejects.toBeInstanceOf(TrustNeeded);
  expect(await asking.verifier.wishes(asking.base)).toMatchObject([
    { what: `the service on port ${port} of this machine` },
  ]);
  const granted = await openCheck("true", { plan: { setup } });
  expect(await granted.verifier.baseline(granted.base)).toMatchObject({ cannotStart: null, failures: [] });
});

test("a set-up that the operator has not seen has no network", async () => {
  const plan = { setup: "! grep tap0 /proc/net/route" };
  const { verifier, base } = await openCheck("true", { plan, isSetupOffline: true });
  expect(await verifier.baseline(base)).toMatchObject({ cannotStart: null, failures: [] });
});
