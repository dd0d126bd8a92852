// Checks are synchronous, so only `require` can put off loading Unicode's table until a reply needs it.
exports.lookAlikeOf = (letter) => require("unhomoglyph")(letter);
