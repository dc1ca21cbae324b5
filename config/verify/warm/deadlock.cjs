// A mutant that makes a server leave a request unanswered would hang until the trial's time limit, since node:test has
// no timeout by default. This ends such a trial early. It goes by what the process waits for, so load cannot mislead it.
const { Server, Socket } = require("node:net");

const TICK_MS = 500;
/** Together these outlast Node's five seconds of keep-alive, whose timer is not among the active resources. */
const QUIET_TICKS = 13;
const PASSIVE = /^(TCPServerWrap|TCPSocketWrap|PipeWrap|TTYWrap)$/;

/** The bytes that the process has read from itself. Null if it waits for anything else, such as a timer, a child or a database. */
function ownTraffic() {
  if (!process.getActiveResourcesInfo().every((type) => PASSIVE.test(type))) return null;
  const handles = process._getActiveHandles();
  const ports = handles.filter((handle) => handle instanceof Server).map((server) => server.address()?.port);
  const sockets = handles.filter((handle) => handle instanceof Socket && !(handle.fd <= 2));
  const isOwn = ({ localPort, remotePort }) => localPort && (ports.includes(localPort) || ports.includes(remotePort));
  return sockets.length > 0 && sockets.every(isOwn) ? sockets.reduce((sum, { bytesRead }) => sum + bytesRead, 0) : null;
}

/** Calls `end` once the process has waited only for itself for a while. `isWatching` says whether a trial may be ended. */
exports.watchForDeadlock = function watchForDeadlock(isWatching, end) {
  let last = null;
  let quietTicks = 0;
  setInterval(() => {
    const traffic = isWatching() ? ownTraffic() : null;
    quietTicks = traffic !== null && traffic === last ? quietTicks + 1 : 0;
    last = traffic;
    if (quietTicks >= QUIET_TICKS) end();
  }, TICK_MS).unref();
};
