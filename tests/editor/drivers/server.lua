-- Writes what the server says of the current file, once it has said it.
local function hints()
  return vim.lsp.inlay_hint.get({ bufnr = 0 })
end

vim.wait(60000, function()
  return #hints() > 0
end)
local seen = { hint = hints()[1].inlay_hint.label }

vim.api.nvim_buf_set_lines(0, -1, -1, false, { "query P(¬雨 | Größe = klien)" })
vim.wait(60000, function()
  return #vim.diagnostic.get(0) > 0
end)
local found = vim.diagnostic.get(0)[1]
seen.code = found.code
seen.text = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
