-- Reads a page of what there is, and changes nothing. ARGV: what to read, then its own arguments.
local what = ARGV[1]

-- The sums of the stored batches' counts, and those batches that are unfinished. Oldest first, so new ones shift none.
if what == 'batches' then
  local batches = redis.call('ZRANGE', 'rf:batches', ARGV[2], ARGV[2] + PAGE - 1)
  local sums, open = {0, 0, 0}, {}
  for _, batch in ipairs(batches) do
    local counts = redis.call('HMGET', 'rf:batch:' .. batch, 'done', 'failed', 'cancelled', 'pending', 'running')
    for at = 1, 3 do sums[at] = sums[at] + (counts[at] or 0) end
    if (counts[4] or 0) + (counts[5] or 0) > 0 then open[#open + 1] = batch end
  end
  return {#batches, sums, open}
end

-- The unfinished records that the jobs in a sorted set stand for: a pack's members, a part's whole, and their twins.
-- Each job gives its worker, its score and its records.
if what == 'records' then
  local function add(records, id)
    local job = redis.call('HMGET', 'rf:job:' .. id, 'status', 'twins')
    if job[1] ~= 'pending' and job[1] ~= 'running' then return end
    records[#records + 1] = id
    for twin in string.gmatch(job[2] or '', '%S+') do
      local other = redis.call('HMGET', 'rf:job:' .. twin, 'status', 'twin_of')
      if other[1] == 'pending' and other[2] == id then records[#records + 1] = twin end
    end
  end
  local jobs, found, count = redis.call('ZRANGE', ARGV[2], ARGV[3], ARGV[3] + PAGE - 1, 'WITHSCORES'), {}, 0
  for at = 1, #jobs, 2 do
    local job, records = redis.call('HMGET', 'rf:job:' .. jobs[at], 'worker', 'members'), {}
    for id in string.gmatch(job[2] or string.match(jobs[at], '^[^.]+'), '%S+') do add(records, id) end
    found[#found + 1] = {job[1] or '', jobs[at + 1], table.concat(records, ' ')}
    count = count + #records
    if count >= PAGE then break end
  end
  return found
end

-- Of a batch's jobs from a number on, those with this status and this text in their label. Also gives the batch's size.
local batch, first, status, text = ARGV[2], tonumber(ARGV[3]), ARGV[4], string.lower(ARGV[5])
local counts = redis.call('HMGET', 'rf:batch:' .. batch, 'total', status)
local total = (status == '' or (tonumber(counts[2]) or 0) > 0) and tonumber(counts[1]) or 0
local found = {}
for number = first, math.min(first + PAGE - 1, total) do
  local job = redis.call('HMGET', 'rf:job:' .. batch .. '-' .. number, 'status', 'label')
  if job[1] and (status == '' or job[1] == status) and string.find(string.lower(job[2]), text, 1, true) then
    found[#found + 1] = number
  end
end
return {total, found}
