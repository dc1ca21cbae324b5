#!/usr/bin/env node
import { packageVersion } from "../base/package.ts";

console.log(packageVersion());
