const { medians } = require("./turns");

function aligned(rows, indent = "") {
  const widths = rows[0].map((_, index) => Math.max(...rows.map((row) => row[index]?.length ?? 0)));
  return rows.map((row) => (indent + row.map((cell, index) => cell.padEnd(widths[index])).join("  ")).trimEnd());
}

/** One line of the report. Without a target it is given for information. */
function figure(what, value, unit, { atMost, atLeast } = {}) {
  const isJudged = atMost !== undefined || atLeast !== undefined;
  const met = isJudged ? value <= (atMost ?? Infinity) && value >= (atLeast ?? 0) : undefined;
  return { what, value, unit, atMost, atLeast, met };
}

function figureCells({ what, value, unit, atMost, atLeast, met }) {
  const shown = value.toFixed(unit === "x" || unit === "%" ? 2 : 0) + unit;
  if (met === undefined) return [what, shown];
  const target = atMost === undefined ? `at least ${atLeast}` : `at most ${atMost}`;
  return [what, shown, target + unit, met ? "met" : "MISSED"];
}

function contenderCells([name, turns]) {
  const { seconds, cpuSeconds, peakMb } = medians(turns);
  const all = turns.map((turn) => turn.seconds);
  const range = `${Math.min(...all).toFixed(3)}-${Math.max(...all).toFixed(3)}`;
  return [name, seconds.toFixed(3), range, cpuSeconds?.toFixed(2) ?? "", peakMb?.toFixed(0) ?? ""];
}

function caveat({ counts, scale, repeat }) {
  return counts ? [] : [`A quick try (--scale ${scale} --repeat ${repeat}): these figures do not count.`];
}

function machineLines(report) {
  const { processor, cores, memoryGb, system, load, versions } = report.machine;
  return [
    `${cores} cores of ${processor}, ${memoryGb} GB, ${system}; load ${load.toFixed(1)} at the start`,
    ...versions,
    `Ledger on ${report.ledger}. Medians of ${report.repeat}.`,
    ...caveat(report),
  ];
}

function resultLines({ skipped, failed, turns, figures }) {
  if (!figures) return [skipped ? `  skipped: ${skipped}` : `  FAILED: ${failed}`];
  const contenders = [["", "seconds", "range", "CPU s", "peak MB"], ...Object.entries(turns).map(contenderCells)];
  return [...aligned(contenders, "  "), ...figures.map((figure) => `  ${figureCells(figure).join("  ")}`)];
}

function summaryLines(report) {
  const rows = report.results.flatMap(({ name, skipped, figures }) =>
    figures
      ? figures.map((figure) => [name, ...figureCells(figure)])
      : [[name, "", "", "", skipped ? "skipped" : "FAILED"]],
  );
  return [...aligned([["MEASURE", "FIGURE", "RESULT", "TARGET", "VERDICT"], ...rows]), ...caveat(report)];
}

module.exports = { figure, machineLines, resultLines, summaryLines };
