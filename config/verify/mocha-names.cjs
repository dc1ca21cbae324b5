// What the census and the warm runner must agree on about Mocha.

/** Mocha before version 4 has no `titlePath`. */
function titlesOf(test) {
  return test.titlePath?.() ?? (test.parent ? [...titlesOf(test.parent), test.title] : []);
}

exports.nameOf = (test) => titlesOf(test).join(" > ");

/** Matches Mocha's own programs, and captures the folder of its package. */
exports.MOCHA_PROGRAM = /^(.*\/node_modules\/mocha)\/(bin\/|lib\/cli\/cli)/;
