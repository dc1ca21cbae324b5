import { availableParallelism, cpus } from "node:os";

const SAMPLE_MS = 2000;
/** How much of one core must have gone unused. */
const MIN_SPARE_SHARE = 0.7;

const busyMs = (): number =>
  cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);

/**
 * Calls `listener` after each short period in which a core went unused, until the returned function is called. It counts
 * busy time and not idle time, because a container may be allowed fewer cores than it can see.
 */
export function onIdleCore(listener: () => void): () => void {
  let last = busyMs();
  const timer = setInterval(() => {
    const now = busyMs();
    if (availableParallelism() - (now - last) / SAMPLE_MS >= MIN_SPARE_SHARE) listener();
    last = now;
  }, SAMPLE_MS);
  return () => clearInterval(timer);
}
