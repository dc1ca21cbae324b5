// Run by the build, so that the prompts of the Claude Code plugin have the same source as those that setup writes.
import { packagePath } from "../platform/package.ts";
import { writeClaudePlugin } from "../plugin/hosts/claude/plugin.ts";

writeClaudePlugin(packagePath("dist", "claude"));
