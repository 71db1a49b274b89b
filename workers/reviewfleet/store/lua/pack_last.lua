-- The last review of records in packs. ARGV: the step that holds answers, then review keys.
-- Returns the key, the pack and the answers for each that has some.
local found = {}
for at = 2, #ARGV do
  local id = call('GET', 'rf:reuse:' .. ARGV[at])
  local answers = id and call('HGET', journal_key(id), ARGV[1])
  if answers then found[#found + 1] = {ARGV[at], call('HGET', job_key(id), 'pack') or '', answers} end
end
return found
