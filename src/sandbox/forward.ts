import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, rmSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";

export interface Forwarding {
  /** Holds one Unix socket for each port, named by its number. */
  folder: string;
  close(): void;
}

/** The host's half of `forward_ports`. The half inside the sandbox is config/verify/forward.cjs. */
export async function forwardPorts(ports: readonly number[], parent: string): Promise<Forwarding> {
  const folder = mkdtempSync(join(parent, "ports-"));
  // A socket's path may have 107 bytes, so it is named through a descriptor.
  const descriptor = openSync(folder, "r");
  const sockets = new Set<Socket>();
  const servers = [...new Set(ports)].map((port) =>
    createServer({ allowHalfOpen: true }, (inner) => {
      const outer = connectToHost(port);
      for (const [from, to] of [
        [inner, outer],
        [outer, inner],
      ] as const) {
        sockets.add(from);
        from.on("error", () => to.destroy()).on("close", () => sockets.delete(from));
        from.pipe(to);
      }
    }).listen(`/proc/self/fd/${descriptor}/${port}`),
  );
  await Promise.all(servers.map((server) => once(server, "listening")));
  return {
    folder,
    close(): void {
      for (const socket of sockets) socket.destroy();
      for (const server of servers) server.close();
      closeSync(descriptor);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export async function isListening(port: number): Promise<boolean> {
  const socket = connectToHost(port);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

function connectToHost(port: number): Socket {
  return connect({ port, host: "localhost", autoSelectFamily: true, allowHalfOpen: true });
}
