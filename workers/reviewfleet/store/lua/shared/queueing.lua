-- Hold a pending job in no slot until any of `reasons` (separated by spaces) is lifted.
local function park(id, reasons, waiting_for)
  unlist(id)
  call('HSET', job_key(id), 'parked_on', reasons, 'waiting_for', waiting_for)
  local members = open_among(id, 'members')
  for _, member in ipairs(members) do call('HSET', job_key(member), 'waiting_for', waiting_for) end
  if is_pack(id) then call('HSET', job_key(id), 'parked_records', math.max(#members, 1)) end
  call('HINCRBY', batch_key(batch_of(id)), 'parked', math.max(#members, 1))
  call('HSET', batch_key(batch_of(id)), 'waiting_for', waiting_for)
  call('HINCRBY', 'rf:totals', 'parked', math.max(#members, 1))
  for reason in string.gmatch(reasons, '%S+') do
    call('ZADD', 'rf:parked:' .. reason, NOW, id)
    call('HSET', 'rf:waits', reason, waiting_for)
  end
end

-- The first jobs that wait for `reason`. An evicted pack is made anew under its id, and its old entry must not block others.
local function parked_on(reason, count)
  local key, ids = 'rf:parked:' .. reason, {}
  for _, id in ipairs(call('ZRANGE', key, 0, PAGE - 1)) do
    if #ids == count then break end
    local reasons = call('HGET', job_key(id), 'parked_on')
    if reasons and string.find(' ' .. reasons .. ' ', ' ' .. reason .. ' ', 1, true) then
      ids[#ids + 1] = id
    else
      call('ZREM', key, id)
      if not is_stored(id) then discard(id) end
    end
  end
  return ids
end

-- Put a record's job in a pack, and open the pack if it is new or has ended.
local function join_pack(id, pack)
  local key = job_key(pack)
  if call('EXISTS', key) == 0 then
    call('HSET', key, 'format', FORMAT, 'created', NOW, 'source', 'null', 'record', cjson.encode(pack),
         'label', 'the pack of ' .. call('HGET', job_key(id), 'label'))
  end
  call('HSET', job_key(id), 'pack', pack)
  add_to(pack, 'members', id)
  if not is_open(call('HGET', key, 'status')) then
    call('HDEL', key, 'error', 'finished', 'trail', 'token', 'lost', 'strikes', 'company', 'faults', 'waiting_since', 'reviewing')
    call('HSET', key, 'status', 'pending')
    call('PERSIST', key)
    call('PERSIST', journal_key(pack))
  end
end

local SUSPECT_AFTER = 2  -- deaths of its workers, after which a job runs apart from ordinary ones

local queued_packs = {}  -- by this script

local function enqueue(id)
  if not is_stored(id) then return discard(id) end
  local pack, original = unpack(call('HMGET', job_key(id), 'pack', 'twin_of'))
  if original and is_open(call('HGET', job_key(original), 'status')) then
    return call('HSET', job_key(id), 'waiting_for', 'it is the same as ' .. original .. ', whose result it will take')
  elseif original then
    call('HDEL', job_key(id), 'twin_of')
  elseif pack then
    join_pack(id, pack)
    if queued_packs[pack] or call('HGET', job_key(pack), 'status') == 'running' then return end
    queued_packs[pack] = true
    call('HDEL', job_key(pack), 'waiting_since')
    id = pack
  end
  local batch = call('HMGET', batch_key(batch_of(id)), 'queue', 'urgent')
  local job = call('HMGET', job_key(id), 'label', 'lost', 'parts_sent', 'parts_left', 'parts', 'urgent')
  if job[3] and job[4] ~= '0' then  -- Its last part will queue it.
    unlist(id)
    return call('HSET', job_key(id), 'waiting_for', 'it was split, and its ' .. job[5] .. ' parts are being reviewed')
  end
  if (tonumber(job[2]) or 0) >= SUSPECT_AFTER then
    return park(id, ON_ISOLATION .. batch[1], 'it was on two workers that died, so it waits to run apart from other jobs')
  end
  unlist(id)
  add_to_queue(id, job[1], batch[1], (job[6] or batch[2]) == '1')
end

-- The first reason stands. Returns whether this one is it.
local function pause(batch, cause, why)
  if call('HSETNX', batch_key(batch), 'paused', why) == 0 then return false end
  call('HSET', batch_key(batch), 'pause_cause', cause)
  call('INCR', 'rf:interrupts')
  return true
end

-- It changes when Redis restarts or fails over, which is when its last writes can be lost.
local function redis_run()
  local server = redis.pcall('INFO', 'server')
  return type(server) == 'string' and string.match(server, 'run_id:(%x+)') or ''
end

local function has_budget(batch)
  local limits = call('HMGET', batch_key(batch), 'max_tokens', 'max_cost')
  return (limits[1] or limits[2]) and 1 or 0
end

-- The tokens and the nanodollars that the provider has billed, or may have.
local function spent_by(batch)
  local used = call('HMGET', batch_key(batch), 'prompt_tokens', 'completion_tokens', 'unconfirmed_tokens',
                    'nanodollars', 'unconfirmed_nanodollars')
  return (used[1] or 0) + (used[2] or 0) + (used[3] or 0), (used[4] or 0) + (used[5] or 0)
end

local function pause_if_over_budget(batch)
  if has_budget(batch) == 0 then return end
  local max_tokens, max_cost, calls, priced = unpack(call('HMGET', batch_key(batch), 'max_tokens', 'max_cost', 'calls', 'priced_calls'))
  local tokens, cost = spent_by(batch)
  if max_tokens and tokens >= tonumber(max_tokens) then
    pause(batch, 'budget', 'it has spent its budget of ' .. max_tokens .. ' tokens; raise --max-tokens to go on')
  elseif max_cost and cost >= tonumber(max_cost) then
    local dollars = string.gsub(string.format('%.9f', max_cost / 1e9), '(%.%d%d%d-)0*$', '%1')
    pause(batch, 'budget', 'it has spent its budget of $' .. dollars .. '; raise --max-cost to go on')
  elseif max_cost and tonumber(calls or 0) > tonumber(priced or 0) then
    pause(batch, 'budget', 'the price of some of its calls is unknown; to go on, run the review without --max-cost')
  end
end

-- What a budget has set aside for the requests that are out. It holds each, and their sums.
local function reserved_key(batch) return 'rf:reserved:' .. batch end

local function add_count(key, name, amount)
  if amount ~= 0 then call('HINCRBY', key, name, string.format('%d', amount)) end
end

local function add_unconfirmed(batch, tokens, cost)
  if call('EXISTS', batch_key(batch)) == 0 then return end
  add_count(batch_key(batch), 'unconfirmed_tokens', tokens)
  add_count(batch_key(batch), 'unconfirmed_nanodollars', cost)
end

-- Returns the reservation, or nothing if it is gone already.
local function unreserve(batch, request)
  local key = reserved_key(batch)
  local stored = call('HGET', key, request)
  if not stored then return end
  local held = cjson.decode(stored)
  call('HDEL', key, request)
  add_count(key, 'tokens', -held.tokens)
  add_count(key, 'nanodollars', -held.nanodollars)
  if call('HGET', key, 'tokens') == '0' then call('DEL', key) end
  return held
end

-- A request whose job has lost its lease may never be heard of again, so all that it reserved counts as spent.
local function write_off_reservations(batch, only_job)
  local fields = call('HGETALL', reserved_key(batch))
  for at = 1, #fields, 2 do
    local held = string.find(fields[at + 1], only_job and '"' .. only_job .. '"' or '{', 1, true) and cjson.decode(fields[at + 1])
    if held and not holds(held.job, held.token) then
      unreserve(batch, fields[at])
      add_unconfirmed(batch, held.tokens, held.nanodollars)
    end
  end
end

local function park_if_paused(id)
  local batch = batch_of(id)
  local paused = call('HGET', batch_key(batch), 'paused')
  if paused then park(id, ON_PAUSE .. batch, 'its batch is paused: ' .. paused) end
  return paused
end
