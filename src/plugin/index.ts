export { runPluginCli } from "./cli.ts";
export { pluginChecks } from "./install/doctor.ts";
