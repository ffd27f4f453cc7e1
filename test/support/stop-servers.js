module.exports = async () => globalThis.azurite.stop();
