// The Gantt chart. Only what is in view is drawn, so that large plans stay quick.
const INK = "#1d2530", FAINT = "#55606e", RULE = "#d9dee5", RED = "#d3222a";
const SETUP = "#4a5361", CLOSED = "rgba(230, 233, 238, 0.82)", DOWN = "rgba(243, 211, 205, 0.88)";
const AXIS = 40, FONT = "12px system-ui, sans-serif", SMALL_FONT = "11px system-ui, sans-serif";
const DATED_STEPS = [60, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, WEEK, 2 * WEEK];

class Chart {
  constructor(canvas, scroller, spacer) {
    Object.assign(this, { canvas, scroller, spacer, selected: null, showCritical: false });
    this.pen = canvas.getContext("2d");
    this.rowHeight = plan.machines.length > 30 ? 20 : 30;
    this.pen.font = FONT;
    const widest = plan.machines.reduce((most, each) => Math.max(most, this.pen.measureText(each.name).width), 0);
    this.left = Math.min(200, widest + 18);
    this.resize();
    this.showAll();
  }

  resize() {
    const full = AXIS + plan.machines.length * this.rowHeight;
    this.height = Math.min(full, Math.max(440, Math.round(innerHeight * 0.72)));
    this.scroller.style.height = `${this.height + 2}px`;
    this.canvas.style.height = `${this.height}px`;
    this.spacer.style.height = `${full - this.height}px`;
    this.width = this.scroller.clientWidth;
    this.canvas.width = this.width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    this.redraw();
  }

  x(time) { return this.left + ((time - this.from) / (this.to - this.from)) * (this.width - this.left); }
  y(row) { return AXIS + row * this.rowHeight - this.scroller.scrollTop; }
  timeAt(x) { return this.from + ((x - this.left) / (this.width - this.left)) * (this.to - this.from); }

  show(from, to) {
    const whole = (plan.end - plan.now) * 1.02;
    const span = Math.min(whole, Math.max(to - from, plan.dated ? 600 : 5));
    this.from = Math.min(Math.max(from, plan.now), plan.now + whole - span);
    this.to = this.from + span;
    this.redraw();
  }

  showAll() { this.show(plan.now, Infinity); }

  zoom(factor, about = (this.from + this.to) / 2) {
    if (factor > 1 && this.to - this.from <= (plan.dated ? 600 : 5)) return;
    this.show(about - (about - this.from) / factor, about + (this.to - about) / factor);
  }

  pan(pixels) {
    const shift = this.timeAt(pixels) - this.timeAt(0);
    this.show(this.from + shift, this.to + shift);
  }

  // Bring a job's path, and its due date, into view.
  reveal(job) {
    const first = Math.min(job.tasks[0].setupStart, job.due ?? Infinity), last = Math.max(job.end, job.due ?? -Infinity);
    if (first < this.from || last > this.to || last - first < (this.to - this.from) / 8) {
      this.show(first - (last - first) * 0.1, last + (last - first) * 0.1);
    }
    const y = this.y(job.tasks[0].row);
    if (y < AXIS || y > this.height - this.rowHeight) this.scroller.scrollTop += y - AXIS - this.rowHeight;
  }

  taskAt(x, y) {
    const machine = plan.machines[Math.floor((y - this.y(0)) / this.rowHeight)];
    if (!machine || x < this.left || y < AXIS) return undefined;
    const near = (slack) => (task) => this.x(task.setupStart) - slack <= x && x <= this.x(task.end) + slack;
    return machine.tasks.find(near(0)) ?? machine.tasks.find(near(3));
  }

  dueAt(x, y) {
    const near = (job) => job.due !== null && Math.abs(this.x(job.due) - x) < 5;
    return y < AXIS && x >= this.left ? plan.jobs.filter(near) : [];
  }

  redraw() {
    this.pending ??= requestAnimationFrame(() => {
      this.pending = null;
      this.draw();
    });
  }

  draw() {
    const { pen } = this;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.textBaseline = "middle";
    this.fill("#fff", 0, 0, this.width, this.height);
    const ticks = this.ticks();
    for (const tick of ticks) this.fill(RULE, Math.round(this.x(tick)), AXIS, 1, this.height);
    const first = Math.max(0, Math.floor(this.scroller.scrollTop / this.rowHeight));
    const visible = plan.machines.slice(first, first + Math.ceil(this.height / this.rowHeight) + 1);
    visible.forEach((machine, at) => this.drawRow(machine, this.y(first + at)));
    if (this.selected) this.drawPath(this.selected);
    this.fill("#fff", 0, 0, this.left, this.height);
    Object.assign(pen, { font: FONT, fillStyle: INK, textAlign: "right" });
    visible.forEach(({ name }, at) => {
      pen.fillText(name, this.left - 8, this.y(first + at) + this.rowHeight / 2, this.left - 12);
    });
    this.drawAxis(ticks);
  }

  drawRow(machine, y) {
    const { pen } = this, pad = Math.round(this.rowHeight / 7), thick = this.rowHeight - 2 * pad;
    const tasks = machine.tasks.filter((task) => task.end >= this.from && task.setupStart <= this.to);
    const strength = (task) => (this.selected && task.job !== this.selected ? 0.25 : 1);
    for (const task of tasks) {
      const [x, width] = this.extent(task.start, task.end);
      pen.globalAlpha = strength(task);
      if (task.setupStart < task.start) this.band(SETUP, task.setupStart, task.start, y + pad, thick);
      this.fill(task.job.colour, x, y + pad, width > 4 ? width - 1 : width, thick);
      if (task.job.late && task.end > task.job.due) this.fill(RED, x, y + pad + thick - 3, width, 3);
    }
    pen.globalAlpha = 1;
    if (this.x(DAY) - this.x(0) > 5) {
      for (const [start, end] of offShift(machine, this.from, this.to)) this.band(CLOSED, start, end, y, this.rowHeight);
    }
    for (const [start, end] of machine.downtime) this.band(DOWN, start, end, y, this.rowHeight);
    Object.assign(pen, { font: SMALL_FONT, fillStyle: INK, strokeStyle: INK, lineWidth: 1.5, textAlign: "center" });
    for (const task of tasks) {
      const [x, width] = this.extent(task.start, task.end), { name } = task.job;
      pen.globalAlpha = strength(task);
      if (task.job === this.selected || (this.showCritical && task.critical)) pen.strokeRect(x, y + pad, width, thick);
      // The end of a name tells orders apart best.
      const label = width < 10 ? "" : [name, name.slice(-3)].find((text) => pen.measureText(text).width < width - 3);
      if (label) pen.fillText(label, x + width / 2, y + this.rowHeight / 2);
    }
    pen.globalAlpha = 1;
  }

  drawPath(job) {
    const { pen } = this, middle = (task) => this.y(task.row) + this.rowHeight / 2;
    Object.assign(pen, { strokeStyle: INK, lineWidth: 1.2 });
    pen.beginPath();
    job.tasks.forEach((task, at) => {
      if (at) pen.lineTo(this.x(task.setupStart), middle(task));
      pen.moveTo(this.x(task.end), middle(task));
    });
    pen.stroke();
    if (job.due !== null) this.fill(job.late ? RED : INK, Math.round(this.x(job.due)) - 1, AXIS, 2, this.height);
  }

  drawAxis(ticks) {
    const { pen } = this;
    this.fill("#fff", 0, 0, this.width, AXIS);
    this.fill(RULE, 0, AXIS - 1, this.width, 1);
    Object.assign(pen, { font: FONT, fillStyle: FAINT, textAlign: "left" });
    const withinOneDay = plan.dated && ticks.every((tick) => tick % DAY);
    ticks.forEach((tick, at) => {
      const label = !plan.dated ? numberText(tick) : tick % DAY ? clockText(tick) : dayText(tick);
      pen.fillText(withinOneDay && !at ? `${dayText(tick)} ${label}` : label, this.x(tick) + 3, 14);
    });
    const marks = new Map();
    for (const job of plan.jobs) {
      const x = job.due === null || (this.selected && job !== this.selected) ? -1 : Math.round(this.x(job.due));
      if (x >= this.left && x <= this.width) marks.set(x, job.late || marks.get(x));
    }
    for (const [x, late] of marks) {
      pen.fillStyle = late ? RED : FAINT;
      pen.fill(new Path2D(`M${x - 5} ${AXIS - 9}h10l-5 8z`));
    }
  }

  ticks() {
    const least = ((this.to - this.from) * 100) / Math.max(100, this.width - this.left);
    const base = plan.dated ? 4 * WEEK : 1, power = base * 10 ** Math.max(0, Math.floor(Math.log10(least / base)));
    const step = [...(plan.dated ? DATED_STEPS : []), power, 2 * power, 5 * power, 10 * power].find((s) => s >= least);
    const origin = plan.dated ? A_MONDAY : 0, first = origin + Math.ceil((this.from - origin) / step) * step;
    return Array.from({ length: Math.max(0, Math.floor((this.to - first) / step) + 1) }, (_, at) => first + at * step);
  }

  // The left edge and the width of the visible part of a stretch of time.
  extent(start, end) {
    const x = Math.max(this.left, this.x(start));
    return [x, Math.max(1, Math.min(this.width, this.x(end)) - x)];
  }

  band(colour, start, end, y, height) {
    const [x, width] = this.extent(start, end);
    if (end > this.from && start < this.to) this.fill(colour, x, y, width, height);
  }

  fill(colour, ...box) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(...box);
  }
}
