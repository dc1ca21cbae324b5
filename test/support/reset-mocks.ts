// Quick files share their processes, and the last file may have left these set.
import { vi } from "vitest";

vi.unstubAllEnvs().useRealTimers().restoreAllMocks();
