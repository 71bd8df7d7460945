autocmd BufNewFile,BufRead *.bn setfiletype bn
