-- Shared by every script. Each script is one atomic step, and safe to send twice: a caller
-- that loses its connection can't know whether the first try ran.
local USAGE = {'calls', 'prompt_tokens', 'completion_tokens', 'cached_tokens', 'priced_calls', 'nanodollars'}

local call = redis.call

local clock = call('TIME')
local NOW = clock[1] + clock[2] / 1e6

local function job_key(id) return 'rf:job:' .. id end
local function unit_key(id) return 'rf:unit:' .. id end
local function journal_key(id) return 'rf:journal:' .. id end
local function batch_key(batch) return 'rf:batch:' .. batch end
local function index_key(batch) return 'rf:index:' .. batch end
local function questions_key(batch) return 'rf:questions:' .. batch end
local function slots_key(batch) return 'rf:slots:' .. batch end
local function unable_key(batch, setup) return 'rf:unable:' .. batch .. ':' .. setup end

local function batch_of(id) return string.match(id, '^[^-]+') end
local function is_client_queue(queue) return string.find(queue, CLIENT_QUEUE_PREFIX, 1, true) == 1 end
local function is_open(status) return status == 'pending' or status == 'running' end

-- A full Redis lets a script go on once it has written. Work already accepted must be able to finish.
local function go_on_when_full() call('DEL', 'rf:nothing') end

local function words(text)
  local list = {}
  for word in string.gmatch(text or '', '%S+') do list[#list + 1] = word end
  return list
end

local function has_word(text, word) return string.find(' ' .. text .. ' ', ' ' .. word .. ' ', 1, true) end

local function add_count(key, name, amount)
  if amount ~= 0 then call('HINCRBY', key, name, string.format('%d', amount)) end
end

local function copy_fields(from, to, names)
  for at, value in ipairs(call('HMGET', from, unpack(names))) do
    if value then call('HSET', to, names[at], value) end
  end
end

-- The names of the ranges that a large record was cut into.
local function parts_of(job)
  local parts = {}
  for number = 1, tonumber(call('HGET', job_key(job), 'parts')) or 0 do parts[number] = job .. '.' .. number end
  return parts
end

-- A batch's queue, or false. A Redis that evicts keys can take a batch away at any moment.
local queues_of = {}
local function is_served(batch)
  if not queues_of[batch] then
    local queue, lost = unpack(call('HMGET', batch_key(batch), 'queue', 'lost'))
    queues_of[batch] = not lost and queue
  end
  return queues_of[batch]
end

local function holds(id, token) return call('HGET', unit_key(id), 'token') == token and is_served(batch_of(id)) end

-- It changes when Redis restarts or fails over, which is when its last writes can be lost.
local function redis_run()
  local server = redis.pcall('INFO', 'server')
  return type(server) == 'string' and string.match(server, 'run_id:(%x+)') or ''
end
