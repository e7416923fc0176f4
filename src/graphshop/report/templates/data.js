// The plan, unpacked, and how its times are written. Times are ticks: seconds where the shop has dates.
const HOUR = 3600, DAY = 24 * HOUR, WEEK = 7 * DAY, A_MONDAY = 4 * DAY;
const plan = JSON.parse(document.getElementById("plan").textContent);

plan.jobs.forEach((job, index) => {
  job.colour = plan.palette[index % plan.palette.length];
  job.late = job.due !== null && job.end > job.due;
  job.tasks = [];
});
plan.machines.forEach((machine, row) => {
  machine.tasks = machine.tasks.map(([job, position, step, setupStart, start, end, run, critical, details]) => {
    const task = { job: plan.jobs[job], machine, row, step, setupStart, start, end, run, critical, details };
    return (task.job.tasks[position] = task);
  });
});
plan.end = plan.jobs.reduce((end, job) => Math.max(end, job.end), plan.now + 1);

// Ticks are the plant's wall clock, so they are read as UTC wherever the page is opened.
const utc = (ticks) => new Date(ticks * 1000);
const dayText = (ticks) => utc(ticks).toUTCString().slice(0, 11).replace(",", "");
const clockText = (ticks) => utc(ticks).toISOString().slice(11, 16);
const numberText = (ticks) => String(+(ticks / 10 ** plan.decimals).toFixed(plan.decimals));

function instantText(ticks) {
  if (!plan.dated) return numberText(ticks);
  return `${dayText(ticks).slice(0, 3)} ${utc(ticks).toISOString().slice(0, 10)} ${clockText(ticks)}`;
}

function spanText(ticks) {
  if (!plan.dated) return numberText(ticks);
  return ticks < 2 * HOUR ? `${+(ticks / 60).toFixed(1)} min` : `${(ticks / HOUR).toFixed(1)} h`;
}

function* offShift(machine, from, to) {
  if (!machine.shifts.length) return;
  let since = from;
  for (let monday = A_MONDAY + Math.floor((from - A_MONDAY) / WEEK) * WEEK; monday < to; monday += WEEK) {
    for (const [start, end] of machine.shifts) {
      if (monday + start > since) yield [since, monday + start];
      since = Math.max(since, monday + end);
    }
  }
  if (since < to) yield [since, to];
}
