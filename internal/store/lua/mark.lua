-- Marks the entry dirty. Every replica sends each change, and the first to arrive counts.
-- An entry with no state needs no mark: it is rebuilt anyway, and a running rebuild is fenced.
local log, sequence, age = unpack(ARGV, 3, 5)
local uid, lastLog, lastSequence, dirty, started = get('uid', 'log', 'sequence', 'dirty', 'started')

if uid and (lastLog ~= log or lastSequence < sequence) then
  -- A second look at a write from before the last rebuild must not hide a newer write.
  if dirty and started and tonumber(dirty) < tonumber(started) then dirty = false end
  evenIfFull()
  redis.call('HSET', state, 'log', log, 'sequence', sequence, 'changed', text(now), 'dirty', dirty or text(now - age))
end
return report()
