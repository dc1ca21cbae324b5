import { expect, test } from "vitest";
import { redact } from "../../src/platform/redact.ts";

test("a short secret is masked wherever it stands by itself, and a longer one anywhere", () => {
  expect(redact("pin=471 (471) 14715 a+b xhunter2x", ["471", "a+b", "hunter2", ""])).toBe(
    "pin=[redacted] ([redacted]) 14715 [redacted] x[redacted]x",
  );
  expect(redact("DB_PASSWORD=pw next")).toBe("DB_PASSWORD=[redacted] next");
});

test.each([
  "function connect(github_token: string): void",
  "  password: z.string().min(1),",
  "  api_key: Option<String>,",
  "const token = readToken(host);",
  "const token = process.env.GITHUB_TOKEN;",
  'password=os.environ["DB"]',
  "login(user=user, password=password)",
  "def login(password=None):",
  "send({ token: accessToken, id })",
  "echo $npm_config_user_agent",
])("code is left as it is: %s", (code) => {
  expect(redact(code)).toBe(code);
});

test.each([
  ["password: correcthorse", "correcthorse"],
  ["Server=db;Password=mySecret;", "mySecret"],
  ["DB_PASSWORD=password", "=password"],
  ['token = "readToken()"', "readToken"],
  ["secret: Xk(9a!fQ2z", "9a!f"],
  ["password: correct.horse.battery", "horse"],
  ["login(token=read(),password=hunter22)", "hunter22"],
])("a value that may be a secret is masked: %s", (text, secret) => {
  expect(redact(text)).not.toContain(secret);
});
