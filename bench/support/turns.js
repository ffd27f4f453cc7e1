// A contender has `run`, which gives the figures of one turn. Outside the clock, `before` readies each turn, and
// `check` throws unless the output is right.

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function medians(turns) {
  return Object.fromEntries(Object.keys(turns[0]).map((key) => [key, median(turns.map((turn) => turn[key]))]));
}

async function takeTurn(name, { before, run, check }, isChecked) {
  try {
    await before?.();
    const figures = await run();
    if (isChecked) await check?.();
    return figures;
  } catch (error) {
    throw new Error(`${name}: ${error.message}`);
  }
}

/** Runs the contenders in turn, so that a machine's drift falls on all alike. Each one's first output is checked. */
async function takeTurns(repeat, contenders) {
  const turns = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let turn = 0; turn < repeat; turn++) {
    for (const [name, contender] of Object.entries(contenders)) {
      turns[name].push(await takeTurn(name, contender, turn === 0));
    }
  }
  return { turns, medians: Object.values(turns).map(medians) };
}

module.exports = { medians, takeTurns };
