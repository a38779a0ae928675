" :compiler kerlint, then :make or :make %
if exists('current_compiler')
  finish
endif
let current_compiler = 'kerlint'

CompilerSet makeprg=kerlint\ --output-format\ concise
" A cell's lines are not those of the notebook's file, so its place stays in the message.
CompilerSet errorformat=%f:%\\%%(cell\ %\\d%\\)%\\@=%m
CompilerSet errorformat+=%f:%l:%c:\ %t%*[a-z]%m
CompilerSet errorformat+=%-GChecked\ %.%#
