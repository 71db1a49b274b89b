// Assignments and what is put off, as curation/plans.py has them. The latest plan for each thing holds.
let plans = new Map();
const planKey = (plan) => (plan.assign ? `${plan.assign}:${plan.name}` : keyOf(plan));
const dayOf = (date) => new Date(date.getTime() - date.getTimezoneOffset() * 60000).toISOString().slice(0, 10);
const today = () => (servedTo ? saved.today : dayOf(new Date()));

function enactPlan(plan) {
  const there = plans.get(planKey(plan));
  if (!there || Date.parse(there.when) <= Date.parse(plan.when)) plans.set(planKey(plan), plan);
}

// Dated after the plan that it replaces, even if that one's clock ran ahead.
function signed(plan) {
  const there = plans.get(planKey(plan));
  return { ...plan, who: me, when: there && Date.parse(there.when) > Date.now() ? there.when : now() };
}

const planBefore = (plan) => plans.get(planKey(plan)) ?? { ...plan, reason: undefined, ...(plan.assign ? { to: "" } : { until: null }) };

// A gap that was put off stays so when a draft is made for it.
const putOffsOf = (place) => (plans.size ? place.planKeys.map((key) => plans.get(key)).filter((plan) => plan?.until > today()) : []);
const isPutOff = (place) => putOffsOf(place).length > 0;
const assigneeOf = (kind, name) => plans.get(`${kind}:${name}`)?.to ?? "";
const assigneesOf = (place) => (plans.size ? distinct([assigneeOf("cause", place.fix.id), assigneeOf("publisher", place.job.publisher)]).filter(Boolean) : []);
