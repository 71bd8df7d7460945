local command = vim.fn["bnlang#server"]()
if #command > 0 then
  vim.lsp.start({
    name = "bnlang",
    cmd = command,
    on_attach = function(_, buffer)
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end,
  })
end
