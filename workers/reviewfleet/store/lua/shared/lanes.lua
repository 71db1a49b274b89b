-- A job is queued if a lane's sorted set holds it. A Celery message only tells a worker to come and claim it.
-- Most queued jobs have no message yet: they wait in their batch's backlog, until `feed` gives it a turn.

local UNSENT = 'inf'  -- the score of a queued job that has no message
local SLOTS_KEPT = 86400

local hungry = {}  -- the lanes to feed when this script ends

local function lane_named(queue, priority) return priority == URGENT and queue or queue .. LANE_SEPARATOR .. priority end
local function backlog_key(lane, batch) return 'rf:backlog:' .. lane .. ':' .. batch end
local function backlogs_key(lane) return 'rf:backlogs:' .. lane end

-- A batch's slots are its jobs that have a message or a lease.
local function take_slot(id)
  call('SADD', slots_key(batch_of(id)), id)
  call('EXPIRE', slots_key(batch_of(id)), SLOTS_KEPT)  -- The first release's workers don't give slots back.
end

local function lane_of(id)
  for _, lane in ipairs(call('HKEYS', 'rf:lanes')) do
    if call('ZSCORE', 'rf:queued:' .. lane, id) then return lane end
  end
end

-- Take a job out of whatever lane or waiting list it is in.
local function unlist(id)
  local key, lane, batch = job_key(id), lane_of(id), batch_of(id)
  call('SREM', slots_key(batch), id)
  if lane then
    if call('ZREM', backlog_key(lane, batch), id) == 1 and call('EXISTS', backlog_key(lane, batch)) == 0 then
      call('ZREM', backlogs_key(lane), batch)
    end
    call('ZREM', 'rf:queued:' .. lane, id)
    if call('EXISTS', 'rf:queued:' .. lane) == 0 then
      call('UNLINK', lane)  -- any message left is a stale duplicate
      call('HDEL', 'rf:lanes', lane)
    end
  end
  local parked_on = call('HGET', key, 'parked_on')
  if parked_on then
    for reason in string.gmatch(parked_on, '%S+') do
      call('ZREM', 'rf:parked:' .. reason, id)
      if call('EXISTS', 'rf:parked:' .. reason) == 0 then call('HDEL', 'rf:waits', reason) end
    end
    call('ZREM', 'rf:patience', id)
    local records = call('HGET', key, 'parked_records') or 1
    call('HINCRBY', batch_key(batch_of(id)), 'parked', 0 - records)
    call('HINCRBY', 'rf:totals', 'parked', 0 - records)
    for _, member in ipairs(open_among(id, 'members')) do call('HDEL', job_key(member), 'waiting_for') end
  end
  call('HDEL', key, 'parked_on', 'waiting_for', 'lane')
end

-- What is left of a job that has vanished, or whose batch has. Whoever waits for it then finds it gone.
local function discard(id)
  unlist(id)
  call('ZREM', 'rf:leases', id)
  if call('HEXISTS', job_key(id), 'finished') == 0 then call('UNLINK', job_key(id), journal_key(id)) end
end

-- Send Celery a job's id (task protocol 2). Doing it here makes storing and sending one step.
local function send(id, label, queue, priority)
  local lane = lane_named(queue, priority)
  local sequence = call('INCR', 'rf:sequence')
  local task = id .. '~' .. sequence
  call('LPUSH', lane, cjson.encode({
    body = '[["' .. id .. '"],{},{}]',
    ['content-type'] = 'application/json',
    ['content-encoding'] = 'utf-8',
    headers = {task = TASK, id = task, lang = 'py', argsrepr = label, kwargsrepr = '',
               format = FORMAT, sequence = sequence},
    properties = {delivery_tag = task, priority = priority, delivery_info = {exchange = '', routing_key = queue}},
  }))
  call('ZADD', 'rf:queued:' .. lane, sequence, id)
  call('HSETNX', 'rf:lanes', lane, 0)
  take_slot(id)
end

-- Jobs that have started go first, and otherwise the batch's own order holds.
local function add_to_backlog(id, lane)
  local place = tonumber(string.match(id, '%-%a?(%d+)')) - (call('HEXISTS', job_key(id), 'started') == 1 and 2 ^ 40 or 0)
  call('SREM', slots_key(batch_of(id)), id)
  call('ZADD', 'rf:queued:' .. lane, UNSENT, id)
  call('ZADD', backlog_key(lane, batch_of(id)), place, id)
  return call('ZADD', backlogs_key(lane), 'NX', 0, batch_of(id)) == 1
end

-- Take back the messages that no worker has fetched, so that a batch that comes now doesn't wait behind them.
local function recall_messages(lane)
  local count = call('LLEN', lane)
  for _ = 1, count <= WINDOW and count or 0 do  -- A longer list is the first release's.
    local id = string.match(cjson.decode(call('LPOP', lane)).headers.id, '^[^~]*')  -- Kombu may have recoded the body.
    if call('ZSCORE', 'rf:queued:' .. lane, id) then add_to_backlog(id, lane) end
  end
end

local function add_to_queue(id, label, queue, is_urgent)
  if is_urgent then return send(id, label, queue, URGENT) end
  local lane = lane_named(queue, NEW)
  call('HSETNX', 'rf:lanes', lane, 0)
  if add_to_backlog(id, lane) and call('ZCARD', backlogs_key(lane)) > 1 then recall_messages(lane) end
  hungry[lane] = true
end
