-- Store answers for their batches. ARGV: for each its batch, its address, the answer, and its host if that is a witness.
local WITNESSES = 8
go_on_when_full()
for at = 1, #ARGV, 4 do
  local batch, address, answer, witness = unpack(ARGV, at, at + 3)
  local answers, progress = 'rf:links:' .. batch, 'rf:link_progress:' .. batch
  local before = call('HGET', answers, address)
  if before then call('HSET', answers, address, answer) end
  if before and call('EXISTS', progress) == 1 then
    add_count(progress, 'links_done', before == '' and 1 or 0)
    local known = witness ~= '' and words(call('HGET', progress, 'witnesses'))
    if known then call('HSET', progress, 'witnesses', table.concat({witness, unpack(known, 1, math.min(#known, WITNESSES - 1))}, ' ')) end
  end
end
