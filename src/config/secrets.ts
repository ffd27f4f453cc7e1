import { unescape as percentDecode } from "node:querystring";
import type { Config } from "./config";

const SECRET_KEY = "password|pwd|accountkey|sharedaccesssignature|client ?secret|msi secret|token|sig";
const SECRETS = [
  new RegExp(String.raw`(?:^|[;?&\s])\s*(?:${SECRET_KEY})\s*=\s*(?:"([^"]+)"|'([^']+)'|\{([^}]+)\}|([^;]+))`, "gi"),
  /[?&]sig=([^&;]+)/gi,
  /:\/\/[^:/@]*:(.+)@/g,
];

export type Redact = (text: string) => string;

/** Makes the function through which every message from a driver passes before it is shown or stored. */
export function redactor({ connections }: Config): Redact {
  const settings = [...connections.values()].flatMap(Object.values).map(String);
  const secrets = settings
    .flatMap((setting) => SECRETS.flatMap((pattern) => [...setting.matchAll(pattern)]))
    .flatMap((match) => match.slice(1).filter(Boolean))
    .map((secret) => secret.trim())
    .flatMap((secret) => [secret, percentDecode(secret)])
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce((result, secret) => result.replaceAll(secret, "***"), text);
}
