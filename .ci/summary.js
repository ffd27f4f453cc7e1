// Prints the counts in jest's JSON report. A test file that could not run counts as one failure.
const fs = require("node:fs");

const file = process.argv[2];
if (fs.existsSync(file)) {
  const report = JSON.parse(fs.readFileSync(file, "utf8"));
  const failed = report.numFailedTests + report.numRuntimeErrorTestSuites;
  const skipped = report.numPendingTests + report.numTodoTests;
  console.log(`${report.numPassedTests} passed, ${failed} failed, ${skipped} skipped`);
} else {
  console.log("The tests did not run to their end, which counts as one failure.\n0 passed, 1 failed, 0 skipped");
}
