-- Reserve what requests to providers may cost, and count what they did. ARGV: entries (JSON), taken in order.
-- Returns each one's result.
local RESERVED_FOR = 86400  -- Longer than any request, so that only what a dead worker left expires.
go_on_when_full()

local actions = {}

local function lesson_names(model) return 'longest:' .. model, 'density:' .. model end

function actions.read(entry, batch)
  local limits = call('HMGET', batch_key(batch), 'max_tokens', 'max_cost', lesson_names(entry.model))
  local tokens, cost = spent_by(batch)
  return {limits[1] or 0, limits[2] or 0, tokens, cost, limits[3] or 0, limits[4] or '1'}
end

-- A request that is alone may reserve all that is left. Together they get half, which leaves
-- a margin for wrong estimates, and something to go on with if their worker dies.
local function has_room(batch, entry)
  local limits = call('HMGET', batch_key(batch), 'max_tokens', 'max_cost')
  local held = call('HMGET', reserved_key(batch), 'tokens', 'nanodollars')
  -- Until one is answered, nobody knows how this provider counts.
  if held[1] and call('HEXISTS', batch_key(batch), 'calls') == 0 then return false end
  local spent, wanted = {spent_by(batch)}, {entry.tokens, entry.nanodollars}
  for at = 1, 2 do
    if limits[at] and (held[at] or 0) + wanted[at] > (limits[at] - spent[at]) / (held[1] and 2 or 1) then return false end
  end
  return true
end

local checked = {}  -- the batches whose reservations this script has looked through

function actions.reserve(entry, batch)
  local key = reserved_key(batch)
  if call('HEXISTS', key, entry.request) == 1 then return 'reserved' end
  if not holds(entry.unit, entry.token) or call('HEXISTS', batch_key(batch), 'paused') == 1 then return 'stopped' end
  if not has_room(batch, entry) then
    if not checked[batch] then write_off_reservations(batch) end
    checked[batch] = true
    return 'full'
  end
  local held = {job = entry.unit, token = entry.token, tokens = entry.tokens, nanodollars = entry.nanodollars}
  call('HSET', key, entry.request, cjson.encode(held))
  add_count(key, 'tokens', entry.tokens)
  add_count(key, 'nanodollars', entry.nanodollars)
  call('EXPIRE', key, RESERVED_FOR)
  return 'reserved'
end

-- What a batch and the fleet are charged is added up here, and written before a budget is looked at.
local sums, highest = {}, {}

local function write_sums()
  for key, amounts in pairs(sums) do
    for at, name in ipairs(USAGE) do add_count(key, name, amounts[at]) end
  end
  for key, values in pairs(highest) do
    for name, value in pairs(values) do
      if value > (tonumber(call('HGET', key, name)) or 0) then call('HSET', key, name, value) end
    end
  end
  sums, highest = {}, {}
end

local function add_sums(key, amounts)
  local sum = sums[key] or {}
  for at, amount in ipairs(amounts) do sum[at] = (sum[at] or 0) + amount end
  sums[key] = sum
end

local function raise(key, name, value)
  highest[key] = highest[key] or {}
  highest[key][name] = math.max(highest[key][name] or 0, value)
end

-- A unit of several jobs divides its usage when it ends, and knows then who was asked about.
local function bill_jobs(id, amounts)
  local listed = call('HGET', unit_key(id), 'jobs')
  local jobs = words(listed or call('HGET', job_key(id), 'jobs') or id)
  if #jobs > 1 and listed then add_sums(unit_key(id), amounts) else share_usage(amounts, jobs) end
end

-- No lease is needed: a call is billed whatever has become of its unit. Each source numbers its charges.
function actions.charge(entry, batch)
  local key, source = batch_key(batch), 'charged:' .. entry.source
  local format, last, max_tokens, max_cost, finished = unpack(call('HMGET', key, 'format', source, 'max_tokens', 'max_cost', 'finished'))
  local is_budgeted = (max_tokens or max_cost) and 1 or 0
  if not format or entry.number <= math.max(last or 0, highest[key] and highest[key][source] or 0) then return is_budgeted end
  raise(key, source, entry.number)

  local is_written_off = entry.request ~= '' and not unreserve(batch, entry.request)
  if not is_written_off then add_unconfirmed(batch, entry.usage.unconfirmed_tokens, entry.usage.unconfirmed_nanodollars) end
  local amounts = {}
  for at, name in ipairs(USAGE) do amounts[at] = entry.usage[name] end
  add_sums(key, amounts)
  add_sums('rf:totals', amounts)
  bill_jobs(entry.unit, amounts)

  local longest, density = lesson_names(entry.model)
  raise(key, longest, entry.reply_tokens)
  if entry.density > 1 then raise(key, density, entry.density) end
  if is_budgeted == 1 then write_sums() end
  if is_budgeted == 1 and not finished then pause_if_over_budget(batch) end
  return is_budgeted
end

local results = {}
for at, text in ipairs(ARGV) do
  local entry = cjson.decode(text)
  results[at] = actions[entry.action](entry, batch_of(entry.unit))
end
write_sums()
return results
