import { claude } from "./claude/host.ts";
import type { Host, HostName } from "./host.ts";
import { snow } from "./snow/host.ts";

export const HOSTS: Readonly<Record<HostName, Host>> = { snow, claude };
