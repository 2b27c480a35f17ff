const js = require("@eslint/js");

// The type checker knows the browser's names, and finds those that are undefined.
module.exports = [js.configs.recommended, { rules: { "no-undef": "off" } }];
