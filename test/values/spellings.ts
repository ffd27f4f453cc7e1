// Engines spell one value in several ways. These functions choose one, and lose no digit in doing so.

function plainNumber(text) {
  const [, sign, whole, fraction = "", exponent = "0"] = /^(-?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text);
  const digits = (whole + fraction).replace(/0+$/, "");
  return digits === "" ? "0" : `${sign}${BigInt(digits)}e${whole.length - digits.length + Number(exponent)}`;
}

function plainMoment(text) {
  return text
    .replace(/(\.\d*?)0*(?!\d)/, "$1")
    .replace(/\.(?!\d)/, "")
    .replace(/(:\d\d(?:\.\d+)?) ?([+-]\d\d)(:\d\d)?$/, (_, end, hours, minutes = ":00") => end + hours + minutes);
}

const PLAIN = {
  boolean: (text) => ({ 1: "true", t: "true", 0: "false", f: "false" })[text] ?? text,
  number: plainNumber,
  float32: (text) => Math.fround(Number(text)),
  float64: Number,
  time: plainMoment,
  datetime: plainMoment,
  instant: plainMoment,
};

export function plain(form, text) {
  return text === null || !PLAIN[form] ? text : PLAIN[form](text);
}

function inUtc(text) {
  const [, seconds, fraction = "", offset] = /^(.{19})(\.\d+)?(.{6})$/.exec(text);
  const utc = new Date(seconds.replace(" ", "T") + offset).toISOString();
  return `${utc.slice(0, 19).replace("T", " ")}${fraction}+00:00`;
}

/** The two narrowings of Parquet and PostgreSQL: no seventh digit, and no offset. */
export function inMicroseconds(form, text) {
  if (text === null || !/time|instant/.test(form)) return text;
  return (form === "instant" ? inUtc(text) : text).replace(/(\.\d{6})\d/, "$1");
}
