;;; Prints, for each file, the face of each of its characters.  -*- lexical-binding: t -*-
(require 'json)

(defun faces (file)
  (with-current-buffer (find-file-noselect file)
    (font-lock-ensure)
    (vconcat (mapcar (lambda (place) (format "%s" (get-text-property place 'face)))
                     (number-sequence 1 (buffer-size))))))

(princ (json-encode (vconcat (mapcar #'faces command-line-args-left))))
(kill-emacs 0)
