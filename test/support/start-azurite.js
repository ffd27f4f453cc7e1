const { startAzurite } = require("./azurite");

module.exports = async () => {
  globalThis.azurite = await startAzurite();
  process.env.TEST_AZURITE = globalThis.azurite.connectionString;
};
