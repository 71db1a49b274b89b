-- End a unit. ARGV: id, token, why it failed if it did, its own trail, the jobs that pay for it, the journal steps that a retry must take
-- again, and then for each job or part: its id, status and review keys, how many values its fields and its
-- journal have, and those values.
local id, token, problem, trail, payers, spoilt = unpack(ARGV, 1, 6)
if not holds(id, token) then return false end
go_on_when_full()

local retention = call('HGET', batch_key(batch_of(id)), 'retention')
local is_part = call('HEXISTS', unit_key(id), 'whole') == 1
if problem == '' then call('DEL', journal_key(id)) end  -- What is worth keeping comes back below.
if problem ~= '' then call('HSET', unit_key(id), 'error', problem) end
for _, step in ipairs(words(spoilt)) do call('HDEL', journal_key(id), step) end
if trail ~= '' then call('HSET', unit_key(id), 'trail', trail) else call('HDEL', unit_key(id), 'trail') end

local ended, at = {done = {}, failed = {}}, 7
while at <= #ARGV do
  local name, own_status, review = unpack(ARGV, at, at + 2)
  local fields, steps = at + 5, at + 5 + ARGV[at + 3]
  at = steps + ARGV[at + 4]
  local before = is_part or call('HGET', job_key(name), 'status')
  if is_part or is_open(before) then call('HSET', job_key(name), unpack(ARGV, fields, steps - 1)) end
  if is_open(before) then table.insert(ended[own_status], name) end
  if before then  -- A job that was cancelled has paid for its answers too.
    for step = steps, at - 1, 2 do call('HSET', journal_key(name), ARGV[step], ARGV[step + 1]) end
    for _, key in ipairs(words(review)) do call('SET', 'rf:reuse:' .. key, name, 'EX', retention) end
  end
end
end_unit(id, problem == '' and (not is_part or ARGV[8] == 'done') and 'done' or 'failed', payers ~= '' and words(payers) or nil)
end_jobs(ended.failed, 'failed')
end_jobs(ended.done, 'done')
return true
