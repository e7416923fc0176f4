// What the reader can do on the page. Names only ever enter it as text nodes.
const HELP = "Click a bar to follow its order. Drag to move; Ctrl + scroll or double-click to zoom.";
const byId = (id) => document.getElementById(id);
const chart = new Chart(byId("chart"), byId("scroller"), byId("spacer"));

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const labelled = (headings, values) => headings.flatMap((heading, at) => (values[at] ? `${heading}: ${values[at]}` : []));

function standing(job) {
  if (job.due === null) return `ends ${instantText(job.end)}`;
  const verdict = job.late ? `late by ${spanText(job.end - job.due)} (${job.cause})` : "on time";
  return `ends ${instantText(job.end)}, due ${instantText(job.due)}: ${verdict}`;
}

function taskText(task) {
  return [
    `${task.job.name}, step ${task.step}, on ${task.machine.name}`,
    ...(task.setupStart < task.start ? [`Setup from ${instantText(task.setupStart)}`] : []),
    `${instantText(task.start)} to ${instantText(task.end)} (${spanText(task.run)} of work)`,
    `The order ${standing(task.job)}`,
    ...labelled(plan.taskHeadings, task.details),
    ...labelled(plan.jobHeadings, task.job.details),
  ].join("\n");
}

function dueText(jobs) {
  const lines = jobs.slice(0, 12).map((job) => `${job.name} is due ${instantText(job.due)}${job.late ? ", late" : ""}`);
  return [...lines, ...(jobs.length > 12 ? [`and ${jobs.length - 12} more`] : [])].join("\n");
}

function select(job, { reveal = false } = {}) {
  chart.selected = job ?? null;
  const route = job && ` ${standing(job)}. Path: ${job.tasks.slice(0, 40).map((task) => task.machine.name).join(" → ")}`;
  byId("selection").replaceChildren(...(job ? [element("b", job.name), route + (job.tasks[40] ? " …" : "")] : [HELP]));
  if (job && reveal) chart.reveal(job);
  chart.redraw();
}

function showTip(event) {
  const tip = byId("tip"), task = chart.taskAt(event.offsetX, event.offsetY);
  tip.textContent = task ? taskText(task) : dueText(chart.dueAt(event.offsetX, event.offsetY));
  tip.hidden = !tip.textContent;
  chart.canvas.style.cursor = task ? "pointer" : "grab";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.max(0, Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8))}px`;
}

function listenToChart() {
  const on = (type, handler) => chart.canvas.addEventListener(type, handler, { passive: false });
  let drag = null;
  on("pointerdown", (event) => {
    drag = { x: event.clientX, moved: false };
    chart.canvas.setPointerCapture(event.pointerId);
  });
  on("pointermove", (event) => {
    if (!drag) return showTip(event);
    if (!(drag.moved ||= Math.abs(event.clientX - drag.x) > 3)) return;
    byId("tip").hidden = true;
    chart.pan(drag.x - event.clientX);
    drag.x = event.clientX;
  });
  on("pointerup", (event) => {
    if (drag && !drag.moved) select(chart.taskAt(event.offsetX, event.offsetY)?.job);
    drag = null;
  });
  on("pointercancel", () => (drag = null));
  on("pointerleave", () => (byId("tip").hidden = true));
  on("dblclick", (event) => chart.zoom(2, chart.timeAt(event.offsetX)));
  on("wheel", (event) => {
    if (event.ctrlKey || event.metaKey) chart.zoom(Math.exp(-event.deltaY / 300), chart.timeAt(event.offsetX));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) chart.pan(event.deltaX);
    else return;
    event.preventDefault();
  });
  const keys = {
    "+": () => chart.zoom(2),
    "-": () => chart.zoom(0.5),
    ArrowLeft: () => chart.pan(-100),
    ArrowRight: () => chart.pan(100),
    Escape: () => select(null),
  };
  on("keydown", (event) => keys[event.key]?.());
  chart.scroller.addEventListener("scroll", () => chart.redraw());
  addEventListener("resize", () => chart.resize());
}

function listenToTools() {
  byId("zoom-in").onclick = () => chart.zoom(2, chart.from === plan.now ? plan.now : undefined);
  byId("zoom-out").onclick = () => chart.zoom(0.5);
  byId("zoom-all").onclick = () => chart.showAll();
  byId("critical").checked = chart.showCritical = plan.jobs.every((job) => job.due === null);
  byId("critical").onchange = ({ target }) => {
    chart.showCritical = target.checked;
    chart.redraw();
  };
  byId("find").oninput = ({ target }) => {
    const wanted = target.value.trim().toLowerCase(), name = (job) => job.name.toLowerCase();
    const job = plan.jobs.find((job) => name(job) === wanted) ?? plan.jobs.find((job) => name(job).includes(wanted));
    select(wanted ? job : null, { reveal: true });
    if (wanted && !job) byId("selection").textContent = `No order has "${target.value}" in its name.`;
  };
  document.addEventListener("click", ({ target }) => {
    if (!target.matches(".order")) return;
    select(plan.jobs.find((job) => job.name === target.textContent), { reveal: true });
    byId("tools").scrollIntoView({ block: "nearest" });
  });
}

function dispatchTable(machine) {
  const header = ["No.", "Order", "Step", "Setup from", "Start", "End", "Run", "Due"];
  header.push(...plan.taskHeadings, ...plan.jobHeadings);
  const rows = machine.tasks.map(({ job, step, setupStart, start, end, run, details }, at) => [
    at + 1,
    Object.assign(element("button", job.name), { className: "order" }),
    step,
    setupStart < start ? instantText(setupStart) : "",
    instantText(start),
    instantText(end),
    spanText(run),
    job.due === null ? "" : instantText(job.due),
    ...details,
    ...job.details,
  ]);
  const used = header.map((_, at) => rows.some((row) => row[at] !== ""));
  const line = (tag, cells) => element("tr", ...cells.filter((_, at) => used[at]).map((cell) => element(tag, cell)));
  const body = element("tbody");
  for (const row of rows) body.append(line("td", row));
  const table = element("table", element("thead", line("th", header)), body);
  return Object.assign(element("div", table), { className: "list" });
}

// A list is built when it is first opened, which keeps a large plan's page light.
function addDispatchLists() {
  const lists = plan.machines.map((machine) => {
    const list = element("details", element("summary", `${machine.name} `, element("small", machine.tasks.length)));
    list.addEventListener("toggle", () => list.append(dispatchTable(machine)), { once: true });
    return byId("dispatch").appendChild(list);
  });
  const openAll = Object.assign(element("label", Object.assign(element("input"), { type: "checkbox" }), " Open all"), {
    onchange: ({ target }) => lists.forEach((list) => (list.open = target.checked)),
  });
  byId("dispatch").firstElementChild.after(openAll);
}

listenToChart();
listenToTools();
addDispatchLists();
select(null);
