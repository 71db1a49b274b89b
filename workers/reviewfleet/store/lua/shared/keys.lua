-- Shared by every script. Each script is one atomic step, and safe to send twice: a caller
-- that loses its connection can't know whether the first try ran.

local USAGE = {'calls', 'prompt_tokens', 'completion_tokens', 'cached_tokens', 'priced_calls', 'nanodollars'}

local call = redis.call
local clock = call('TIME')
local NOW = clock[1] + clock[2] / 1e6

local function job_key(id) return 'rf:job:' .. id end
local function journal_key(id) return 'rf:journal:' .. id end
local function batch_key(batch) return 'rf:batch:' .. batch end
local function index_key(batch) return 'rf:index:' .. batch end
local function batch_of(id) return string.match(id, '^[^-]+') end
local function parent_of(id) return string.match(id, '^(.+)%.') end  -- of a large record's part
local function is_pack(id) return string.find(id, PACK_MARK, 1, true) ~= nil end
local function unable_key(batch, setup) return 'rf:unable:' .. batch .. ':' .. setup end
local function slots_key(batch) return 'rf:slots:' .. batch end
local function is_client_queue(queue) return string.find(queue, CLIENT_QUEUE_PREFIX, 1, true) == 1 end
local function is_open(status) return status == 'pending' or status == 'running' end

-- A full Redis lets a script go on once it has written. Work already accepted must be able to finish.
local function go_on_when_full() call('DEL', 'rf:nothing') end

local function parts_of(id)
  local parts = {}
  for number = 1, tonumber(call('HGET', job_key(id), 'parts')) or 0 do parts[number] = id .. '.' .. number end
  return parts
end

-- The unfinished jobs in a list that a job keeps: a pack's 'members', or a record's 'twins'.
local function open_among(id, list)
  local open = {}
  for other in string.gmatch(call('HGET', job_key(id), list) or '', '%S+') do
    if is_open(call('HGET', job_key(other), 'status')) then open[#open + 1] = other end
  end
  return open
end

local function add_to(id, list, other)
  local listed = call('HGET', job_key(id), list) or ' '
  if not string.find(listed, ' ' .. other .. ' ', 1, true) then call('HSET', job_key(id), list, listed .. other .. ' ') end
end

-- A Redis that evicts keys can take a batch or a job away at any moment.
local function is_served(batch)
  local queue, lost = unpack(call('HMGET', batch_key(batch), 'queue', 'lost'))
  return queue ~= false and not lost
end

local function is_stored(id)
  local parent = parent_of(id)
  if call('HEXISTS', job_key(id), 'label') == 0 then return false end
  if parent then return is_stored(parent) end
  return is_served(batch_of(id))
end

local function holds(id, token)
  local job = call('HMGET', job_key(id), 'status', 'token')
  return job[1] == 'running' and job[2] == token and is_stored(id)
end
