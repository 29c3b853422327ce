// Turns the form's answers into a pattern file, with tests that show what it does.

const quoted = JSON.stringify; // a JSON string is also a string in CEL and in YAML
const isNumber = (text) => /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(text);
const isWord = (text) => /^[A-Za-z_]\w*$/.test(text) && !['in', 'true', 'false', 'null'].includes(text);

function scalar(text, inFlow) {
  const plain = inFlow ? /^[A-Za-z_][\w .@/-]*$/ : /^[A-Za-z_$][ -~]*$/;
  const misread = /: | #|[: ]$|^(true|false|null)$/i;
  if (plain.test(text) && !misread.test(text)) return text;
  return /^[ -~]*$/.test(text) ? `'${text.replaceAll("'", "''")}'` : quoted(text);
}

function flow(value) {
  if (Array.isArray(value)) return `[${value.map(flow).join(', ')}]`;
  if (typeof value !== 'object') return typeof value === 'string' ? scalar(value, true) : String(value);
  const given = Object.entries(value).filter(([, inner]) => inner !== undefined);
  return `{${given.map(([key, inner]) => `${scalar(key, true)}: ${flow(inner)}`).join(', ')}}`;
}

// Each comparison gives its CEL, a value that meets it and one that just misses. An agent may send 12345 or "12345", so both sides are text.
const numeric = (sign, step) => (subject, text) => {
  if (!isNumber(text)) throw new Error(`“${text}” is not a number, so it cannot be compared by size.`);
  return [`double(${subject}) ${sign} double(${text})`, Number(text) + step, Number(text)];
};

export const comparisons = {
  is: (subject, text) => [`string(${subject}) == ${quoted(text)}`, text, `not ${text}`],
  'is not': (subject, text) => [`string(${subject}) != ${quoted(text)}`, `not ${text}`, text],
  'is over': numeric('>', 1),
  'is under': numeric('<', -1),
  contains: (subject, text) => [`string(${subject}).contains(${quoted(text)})`, text, text.slice(1)],
  'starts with': (subject, text) => [`string(${subject}).startsWith(${quoted(text)})`, text, text.slice(1)],
  'ends with': (subject, text) => [`string(${subject}).endsWith(${quoted(text)})`, text, text.slice(0, -1)],
};

export const kinds = { tool_call: 'a tool call', tool_result: 'a tool’s result', input: 'an input', plan: 'a plan', output: 'an output' };
export const hasTool = (kind) => kind.startsWith('tool_');

export const parts = { text: 'its text', error: 'its error', args: 'its call’s arguments' };
export const partOf = ({ kind, part = 'args' }) => ({ tool_call: 'args', tool_result: part })[kind] ?? 'text';

// A test of an event's content as clauses, with what an event that meets it holds, and one that just misses.
function content(answers) {
  const { argument, comparison, value } = answers;
  const part = partOf(answers);
  if (part !== 'args') {
    const [clause, meets, misses] = comparisons[comparison](`event.${part}`, value);
    return { clauses: [clause], meets: { [part]: String(meets) }, misses: { [part]: String(misses) } };
  }
  const [clause, meets, misses] = comparisons[comparison]('v', value);
  const path = argument ? argument.split('.') : ['any'];
  const holding = (sample) => ({ args: path.reduceRight((inner, key) => ({ [key]: inner }), sample) });
  const clauses = [];
  if (argument) {
    let subject = 'event.args';
    for (const key of path) {
      clauses.push(isWord(key) ? `has(${subject}.${key})` : `${quoted(key)} in ${subject}`);
      subject += isWord(key) ? `.${key}` : `[${quoted(key)}]`;
    }
    clauses.push(`[${subject}].flatten(1).exists(v, ${clause})`); // a list of recipients fits if one of them does
  } else if (typeof meets === 'number') {
    throw new Error('Name the argument whose size is compared.');
  } else {
    clauses.push(`event.arg_values.exists(v, ${clause})`);
  }
  return { clauses, meets: holding(meets), misses: holding(misses) };
}

// A condition as CEL, with an event that meets it and one that just misses.
function condition(answers) {
  const { kind, tool, label, argument, value } = answers;
  const clauses = [`event.kind == ${quoted(kind)}`];
  const tools = hasTool(kind) ? tool.split(/[\s,]+/).filter(Boolean) : [];
  const hit = { kind: kind === 'tool_call' ? undefined : kind, tool: hasTool(kind) ? tools[0]?.replace(/\*$/, 'x') ?? 'some_tool' : undefined };
  let miss = { kind: 'state' };
  if (tools.length) {
    if (tools.some((each) => each.slice(0, -1).includes('*'))) throw new Error('A tool’s name may have a * only at its end.');
    const tests = tools.map((each) => (each.endsWith('*') ? `event.tool.startsWith(${quoted(each.slice(0, -1))})` : `event.tool == ${quoted(each)}`));
    clauses.push(tests.length > 1 ? `(${tests.join(' || ')})` : tests[0]);
    miss = { ...hit, tool: 'another_tool' };
  }
  if (label) {
    clauses.push(`${quoted(label)} in event.labels`);
    miss = { ...hit, tool: hit.tool && 'another_tool' };
    hit.labels = [label];
  }
  if (value || (partOf(answers) === 'args' && argument)) {
    const tested = content(answers);
    clauses.push(...tested.clauses);
    miss = { ...hit, ...tested.misses };
    Object.assign(hit, tested.meets);
  }
  return { cel: scalar(clauses.join(' && ')), hit, miss };
}

const times = (n, event) => Array.from({ length: n }, () => event);

// `steps` are the titles of a shape's conditions. `write` gives its lines, and events that lead up to a match and to none.
export const shapes = {
  when: {
    label: 'One event', example: 'A payment over a limit', steps: ['When'],
    write: ([only]) => ({ lines: [`when: ${only.cel}`], hit: [only.hit], miss: [only.miss] }),
  },
  sequence: {
    label: 'A sequence', example: 'A private read, then a send', steps: ['First', 'Then'], timed: true,
    write: ([first, then]) => ({
      lines: ['sequence:', '  - name: first', `    when: ${first.cel}`, '  - name: second', `    when: ${then.cel}`],
      hit: [first.hit, then.hit], miss: [then.hit],
    }),
  },
  missing: {
    label: 'A skipped step', example: 'A deploy with no tests before', steps: ['When', 'With none of these before it'], timed: true,
    write: ([act, needed]) => ({ lines: ['sequence:', `  - not: ${needed.cel}`, `  - when: ${act.cel}`], hit: [act.hit], miss: [needed.hit, act.hit] }),
  },
  window: {
    label: 'Too many', example: 'Over five emails a minute', steps: ['Count'], timed: true, limit: 'More than',
    write: ([each], n) => ({ lines: ['window:', `  when: ${each.cel}`, `  having: count > ${n}`], hit: times(n + 1, each.hit), miss: [each.hit] }),
  },
  repeat: {
    label: 'A loop', example: 'The same call again and again', steps: ['Watch'], timed: true, limit: 'Repeats in a row',
    write: ([each], n) => ({
      lines: ['repeat:', `  when: ${each.cel}`, "  of: '[event.tool, event.args, event.text]'", `  times: ${n + 1}`],
      hit: times(n + 1, each.hit), miss: [each.hit],
    }),
  },
};

export const maxLimit = 200; // the test spells out that many events

function test(title, events, expect) {
  const line = (event, i) => flow({ at: events.length > 1 ? '0s' : undefined, ...event, ...(i === events.length - 1 && { check: true, expect }) });
  return [`  - name: ${title}`, '    events:', ...events.map((event, i) => `      - ${line(event, i).replace("'0s'", '0s')}`)];
}

// What a modification or a redirect needs beside its action.
function actionLines({ action, flow: to = '', setArgument = '', setValue = '', setAs = 'text' }) {
  if (action === 'redirect') {
    if (!to) throw new Error('Name the flow that the agent is redirected to.');
    return [`  to: ${scalar(to)}`];
  }
  if (action !== 'modify') return [];
  if (!setArgument) throw new Error('Name the argument that is changed.');
  if (setAs === 'number' && !isNumber(setValue)) throw new Error(`“${setValue}” is not a number.`);
  const expression = { text: scalar(quoted(setValue)), number: setValue, removed: 'null' }[setAs];
  return ['  args:', `    ${scalar(setArgument)}: ${expression}`];
}

// Gives the file, and events for the test bench. It throws if an answer cannot be used.
export function writePattern(answers) {
  const shape = shapes[answers.shape];
  const limit = Number(answers.limit);
  if (shape.limit && !(Number.isInteger(limit) && limit >= 1 && limit <= maxLimit)) {
    throw new Error(`The form takes a count from 1 to ${maxLimit}. For more, change it in the YAML.`);
  }
  const { lines, hit, miss } = shape.write(shape.steps.map((_, i) => condition(answers.conditions[i])), limit);
  const yaml = [
    `id: ${scalar(answers.id)}`, answers.title && `title: ${scalar(answers.title)}`, `severity: ${answers.severity}`,
    shape.timed && `within: ${/^\w+$/.test(answers.within) ? answers.within : scalar(answers.within)}`,
    shape.timed && answers.by !== 'session' && `by: ${answers.by}`,
    ...lines,
    'then:', `  action: ${answers.action}`, ...actionLines(answers), answers.reason && `  reason: ${scalar(answers.reason)}`,
    'tests:', ...test('it matches', hit, answers.action === 'log' ? 'allow' : answers.action), ...test('a near miss', miss, 'allow'),
  ];
  const events = hit.map((event, i) => JSON.stringify({ ...event, check: i === hit.length - 1 || undefined }));
  return { yaml: `${yaml.filter(Boolean).join('\n')}\n`, events: `${events.join('\n')}\n` };
}
