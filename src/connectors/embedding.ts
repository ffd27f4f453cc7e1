// How a value from the connection control table goes into a connection's setting, and stays a value.

/** Where a value goes: the setting, and its text on either side. */
export interface Place {
  setting: string;
  before: string;
  after: string;
}

const FILLABLE_SETTINGS = ["connectionString", "url", "server", "database", "password", "path"];

const STORAGE_ACCOUNT =
  /^https:\/\/[a-z\d]+\.(blob|dfs)\.core\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)\/?$/i;
const WHOLE_SAMPLES: Record<string, string> = {
  url: "https://account.blob.core.windows.net",
  "blob connectionString": "AccountName=1;AccountKey=1",
  "postgres connectionString": "postgres://1",
  "sqlserver connectionString": "Server=1",
};

function isWhole({ before, after }: Place): boolean {
  return before === "" && after === "";
}

function isInUrl({ before }: Place): boolean {
  return /^\w+:\/\//.test(before);
}

/** Why no value could be trusted to stay a value there. A secret comes from an app setting. */
export function placeProblem(place: Place, isSecret: boolean): string | undefined {
  if (!FILLABLE_SETTINGS.includes(place.setting)) return "cannot be filled from the connection table. Write its value";
  if (place.setting !== "connectionString" || isInUrl(place) || (isSecret && isWhole(place))) return undefined;
  return /=[^;]*$/.test(place.before) ? undefined : "lets a row write keys. Put each {{…}} after a key and its =";
}

/** A value with which the rest of the template can be checked. */
export function sampleAt(type: string, place: Place): string {
  return (isWhole(place) && (WHOLE_SAMPLES[`${type} ${place.setting}`] ?? WHOLE_SAMPLES[place.setting])) || "1";
}

function only(isAllowed: boolean, value: string, problem: string): string {
  if (!isAllowed) throw new Error(problem);
  return value;
}

/** The text for the place. What it throws goes on from the value's name, and never quotes the value. */
export function embed(value: string, place: Place, isSecret: boolean): string {
  const { setting, before, after } = place;
  if (setting === "password" || (isSecret && isWhole(place))) return value;
  only(!/\p{Cc}|^[. ]+$/u.test(value), value, "must not hold a control character, or dots alone");
  if (setting === "path") return only(!/[/\\:]/.test(value), value, "must be one folder's name, with no / \\ or :");
  if (setting === "url" && isWhole(place))
    return only(STORAGE_ACCOUNT.test(value), value, "must be a URL such as https://ACCOUNT.blob.core.windows.net");
  if (isInUrl(place) || setting === "url") {
    const isInHost = !/:\/\/.*[/?]/.test(before) && !/^[^/?]*@/.test(after);
    if (!isInHost) return encodeURIComponent(value.toWellFormed());
    return only(/^[\w.-]+$/.test(value), value, "must be part of a host's name: letters, digits, dots and hyphens");
  }
  const remedy = isSecret ? ". Give a password under the template's own key, password" : "";
  return only(!/[;"'{}]|^=/.test(value), value, `must not hold any of ; " ' { }, or start with =${remedy}`);
}
