-- Reads a page of what there is, and changes nothing. ARGV: what to read, then its own arguments.
local what = ARGV[1]

-- The sums of the stored batches' counts, and those batches that are unfinished. Oldest first, so new ones shift none.
if what == 'batches' then
  local batches = call('ZRANGE', 'rf:batches', ARGV[2], ARGV[2] + PAGE - 1)
  local sums, open = {0, 0, 0}, {}
  for _, batch in ipairs(batches) do
    local counts = call('HMGET', 'rf:batch:' .. batch, 'done', 'failed', 'cancelled', 'pending', 'running')
    for at = 1, 3 do sums[at] = sums[at] + (counts[at] or 0) end
    if (counts[4] or 0) + (counts[5] or 0) > 0 then open[#open + 1] = batch end
  end
  return {#batches, sums, open}
end

-- The units in a sorted set, each with its worker, its score and its unfinished jobs.
if what == 'records' then
  local units, found, count = call('ZRANGE', ARGV[2], ARGV[3], ARGV[3] + PAGE - 1, 'WITHSCORES'), {}, 0
  for at = 1, #units, 2 do
    local jobs = open_among(jobs_of(units[at]))
    found[#found + 1] = {call('HGET', unit_key(units[at]), 'worker') or '', units[at + 1], table.concat(jobs, ' ')}
    count = count + #jobs
    if count >= PAGE then break end
  end
  return found
end

-- Of a batch's jobs from a number on, those with this status and this text in their label. Also gives the batch's size.
local batch, first, status, text = ARGV[2], tonumber(ARGV[3]), ARGV[4], string.lower(ARGV[5])
local counts = call('HMGET', 'rf:batch:' .. batch, 'total', status)
local total = (status == '' or (tonumber(counts[2]) or 0) > 0) and tonumber(counts[1]) or 0
local found = {}
for number = first, math.min(first + PAGE - 1, total) do
  local job = call('HMGET', 'rf:job:' .. batch .. '-' .. number, 'status', 'label')
  if job[1] and (status == '' or job[1] == status) and string.find(string.lower(job[2]), text, 1, true) then
    found[#found + 1] = number
  end
end
return {total, found}
