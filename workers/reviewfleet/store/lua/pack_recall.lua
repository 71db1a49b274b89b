-- What agents have said before of each record of a pack. ARGV: step, fresh, then each record's id and review key.
-- Returns for each the job that has the answers, which may be its own, and the answers.
local step, fresh, found = ARGV[1], ARGV[2], {}
for at = 3, #ARGV, 2 do
  local id = ARGV[at]
  if call('HEXISTS', journal_key(id), step) == 0 then id = call('HGET', job_key(id), 'heir_of') or id end
  if call('HEXISTS', journal_key(id), step) == 0 and fresh == '0' then id = call('GET', 'rf:reuse:' .. ARGV[at + 1]) or id end
  found[#found + 1] = {id, call('HGET', journal_key(id), step) or ''}
end
return found
