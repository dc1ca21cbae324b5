// GitHub's own description of its API: the judge of every request and reply, and the source of their dull fields.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";
import addFormats from "ajv-formats";

const path = createRequire(import.meta.url).resolve("@octokit/openapi/generated/api.github.com.json");
const description = JSON.parse(readFileSync(path, "utf8"));

/** Any request can meet these, though few operations list them. */
const UNIVERSAL = [401, 403, 404, 429, 500, 502, 503];
const FILLERS = { "date-time": "2020-01-01T00:00:00Z", uri: "http://127.0.0.1/", email: "someone@example.com" };

const ajv = addFormats(new Ajv({ strict: false, logger: false, validateSchema: false, inlineRefs: false }));
const registered = new Set();
const validators = new Map();

function resolve(node) {
  const steps = node.$ref?.split("/").slice(1);
  return steps ? resolve(steps.reduce((parent, step) => parent[step], description)) : node;
}

/** OpenAPI 3.0's dialect as JSON Schema. Components are registered as they are met: all of them would take seconds. */
function asJsonSchema({ $ref, nullable, properties, items, ...rest }) {
  if ($ref) {
    const name = $ref.split("/").pop();
    if (!registered.has(name)) {
      registered.add(name);
      ajv.addSchema(asJsonSchema(resolve({ $ref })), name);
    }
    return { $ref: name };
  }
  const schema = { ...rest };
  if (items) schema.items = asJsonSchema(items);
  if (properties) schema.properties = mapValues(properties, asJsonSchema);
  if (typeof rest.additionalProperties === "object")
    schema.additionalProperties = asJsonSchema(rest.additionalProperties);
  for (const key of ["anyOf", "oneOf", "allOf"]) if (rest[key]) schema[key] = rest[key].map(asJsonSchema);
  return nullable ? { anyOf: [{ type: "null" }, schema] } : schema;
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}

function mistakes(what, schema, value) {
  if (!validators.has(schema)) validators.set(schema, ajv.compile(asJsonSchema(schema)));
  const validate = validators.get(schema);
  return validate(value) ? [] : [`${what}: ${ajv.errorsText(validate.errors.slice(0, 5))}`];
}

function operationOf(route) {
  const [method, template] = route.split(" ");
  return description.paths[template][method.toLowerCase()];
}

export function requestMistakes(route, pathValues, query, body) {
  const operation = operationOf(route);
  const parameters = (operation.parameters ?? []).map(resolve);
  const found = Object.entries({ ...pathValues, ...query }).flatMap(([name, text]) => {
    const schema = parameters.find((parameter) => parameter.name === name)?.schema;
    return schema ? mistakes(name, schema, schema.type === "integer" ? Number(text) : text) : [`no parameter ${name}`];
  });
  const schema = operation.requestBody?.content["application/json"].schema;
  if (!schema) return body === undefined ? found : [...found, "a body where none belongs"];
  const unknown = Object.keys(body ?? {}).filter((key) => !(key in schema.properties));
  return [...found, ...mistakes("the request", schema, body), ...unknown.map((key) => `no field ${key}`)];
}

const basicError = { $ref: "#/components/schemas/basic-error" };

export function replyMistakes(route, status, body) {
  const listed = operationOf(route).responses[status];
  if (!listed) return UNIVERSAL.includes(status) ? mistakes("the reply", basicError, body) : [`no status ${status}`];
  const schema = resolve(listed).content?.["application/json"]?.schema;
  return schema ? mistakes("the reply", schema, body) : [];
}

/** The component `name`, made of `values` and a filler for every other field that it requires. */
export function make(name, values) {
  return fill(description.components.schemas[name], values);
}

function fill(node, given) {
  const schema = resolve(node);
  if (given === null || Array.isArray(given) || (given !== undefined && typeof given !== "object")) return given;
  if (given === undefined && schema.nullable) return null;
  const choice = schema.anyOf ?? schema.oneOf ?? schema.allOf;
  if (choice) return fill(choice[0], given);
  if (schema.enum) return schema.enum[0];
  if (schema.type === "string") return FILLERS[schema.format] ?? "";
  if (schema.type !== "object") return { array: [], boolean: false }[schema.type] ?? 0;
  const keys = new Set([...(schema.required ?? []), ...Object.keys(given ?? {})]);
  return Object.fromEntries([...keys].map((key) => [key, fill(schema.properties[key], given?.[key])]));
}
