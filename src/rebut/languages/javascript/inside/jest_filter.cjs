// Files on the command line would widen what the script's own patterns select.
const { isWanted } = require("./log.cjs");

// Jest 30 reads the paths, and earlier versions read the objects.
module.exports = async (files) => ({ filtered: files.filter(isWanted).flatMap((test) => [test, { test }]) });
